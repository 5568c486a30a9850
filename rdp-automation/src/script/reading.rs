//! Reading a locator that a person has typed into the picker, as it would stand in any of the languages.
//!
//! They all name a kind, then give a text, then pairs of a name and a value. So the punctuation between those is skipped.

use std::iter::Peekable;
use std::str::Chars;

use serde::Deserialize as _;
use serde_json::{Map, Value, json};

use crate::locator::AnyQuery;
use crate::{Error, Result};

const MAX_BYTES: usize = 4096;
const MAX_DEPTH: usize = 8;
/// This kind is refused, since a page must not name local files.
const PICTURE: &str = "locate_image";
/// Each other kind, with the name of its first argument.
const KINDS: [(&str, &str); 4] =
    [("target", "text"), ("locate", "text"), ("element", "selector"), ("window", "selector")];

#[derive(PartialEq)]
enum Token {
    /// The last part of a dotted name, in snake case.
    Name(String),
    Literal(Value),
    Sign(char),
}

type Tokens = Peekable<std::vec::IntoIter<Token>>;

/// Anything that is not a call is the text of a `target`.
pub(crate) fn read_locator(typed: &str) -> Result<AnyQuery> {
    Error::check_limit("the length of a locator in bytes", typed.len(), MAX_BYTES)?;
    let (head, _) = typed.split_once('(').unwrap_or_default();
    let kind = snake_case(head.trim().rsplit('.').next().unwrap_or_default());
    let json = if kind == PICTURE || KINDS.iter().any(|(known, _)| *known == kind) {
        let mut tokens = tokens(typed)?.into_iter().peekable();
        let json = value(&mut tokens, 0)?;
        if tokens.any(|token| token != Token::Sign(';')) {
            return Err(Error::invalid("something follows the locator; leave its action out"));
        }
        json
    } else {
        json!({ "target": { "text": typed.trim() } })
    };
    AnyQuery::deserialize(json).map_err(|cause| Error::invalid(format!("that is no locator: {cause}")))
}

fn snake_case(name: &str) -> String {
    let mut snake = String::new();
    for character in name.chars() {
        if character.is_ascii_uppercase() && !snake.is_empty() {
            snake.push('_');
        }
        snake.push(character.to_ascii_lowercase());
    }
    snake
}

fn tokens(typed: &str) -> Result<Vec<Token>> {
    let mut rest = typed.chars().peekable();
    let mut tokens = Vec::new();
    while let Some(first) = rest.next() {
        let mut word = String::from(first);
        if first == '"' || first == '\'' {
            tokens.push(Token::Literal(text(&mut rest, first)?.into()));
        } else if first.is_alphanumeric() {
            let is_a_path = |rest: &Peekable<Chars<'_>>| rest.clone().take(2).eq([':', ':']);
            loop {
                match rest.next_if(|next| next.is_alphanumeric() || "_.".contains(*next)) {
                    Some(next) => word.push(next),
                    None if is_a_path(&rest) => word.extend(rest.nth(1).map(|_| '.')),
                    None => break,
                }
            }
            tokens.push(match word.to_lowercase().parse() {
                Ok(literal) => Token::Literal(literal),
                Err(_) => Token::Name(snake_case(word.rsplit('.').next().unwrap_or_default())),
            });
        } else if !first.is_whitespace() && first != '&' {
            tokens.push(Token::Sign(first));
        }
    }
    Ok(tokens)
}

/// The rest of a string literal.
fn text(rest: &mut Peekable<Chars<'_>>, quote: char) -> Result<String> {
    let mut text = String::new();
    while let Some(character) = rest.next() {
        match character {
            _ if character == quote => return Ok(text),
            '\\' => text.extend(rest.next()),
            _ => text.push(character),
        }
    }
    Err(Error::invalid("a quote is not closed"))
}

fn take_sign(tokens: &mut Tokens, sign: char) -> bool {
    tokens.next_if_eq(&Token::Sign(sign)).is_some()
}

fn close_bracket(tokens: &mut Tokens) -> Result<()> {
    if take_sign(tokens, ')') { Ok(()) } else { Err(Error::invalid("a bracket is not closed")) }
}

fn value(tokens: &mut Tokens, depth: usize) -> Result<Value> {
    Error::check_limit("the depth of locators inside locators", depth, MAX_DEPTH)?;
    match tokens.next() {
        Some(Token::Literal(literal)) => Ok(literal),
        Some(Token::Name(name)) if name == PICTURE => Err(Error::invalid("the picker cannot open a picture's file")),
        Some(Token::Name(name)) if take_sign(tokens, '(') => match KINDS.iter().find(|(kind, _)| *kind == name) {
            Some((kind, first)) => Ok(json!({ *kind: fields(tokens, first, depth)? })),
            // Go's `rdp.Ptr(0)`.
            None => {
                let inner = value(tokens, depth + 1)?;
                close_bracket(tokens).map(|()| inner)
            }
        },
        // Rust's `Role::Button`.
        Some(Token::Name(variant)) => Ok(variant.into()),
        _ => Err(Error::invalid("a text, a number or a locator is missing")),
    }
}

/// What stands in a locator's brackets, and Rust's setters after them.
fn fields(tokens: &mut Tokens, first: &str, depth: usize) -> Result<Map<String, Value>> {
    let mut fields = Map::new();
    while !take_sign(tokens, ')') {
        match tokens.next() {
            Some(Token::Literal(text)) if fields.is_empty() => drop(fields.insert(first.to_owned(), text)),
            Some(Token::Name(name)) if take_sign(tokens, '=') || take_sign(tokens, ':') => {
                fields.insert(name, value(tokens, depth + 1)?);
            }
            // Go's `rdp.TargetQuery{`.
            Some(Token::Name(_)) if take_sign(tokens, '{') => {}
            Some(Token::Sign(',' | '{' | '}')) => {}
            None => return Err(Error::invalid("a bracket is not closed")),
            _ => return Err(Error::invalid("write a text in quotes, and then options such as role=\"button\"")),
        }
    }
    while take_sign(tokens, '.') {
        let (Some(Token::Name(name)), true) = (tokens.next(), take_sign(tokens, '(')) else {
            return Err(Error::invalid("an option is missing after a dot"));
        };
        let is_a_switch = tokens.peek() == Some(&Token::Sign(')'));
        fields.insert(name, if is_a_switch { true.into() } else { value(tokens, depth + 1)? });
        close_bracket(tokens)?;
    }
    Ok(fields)
}
