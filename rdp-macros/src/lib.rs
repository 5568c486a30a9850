//! The one attribute behind every parameter struct of `rdp-automation`.

use proc_macro::TokenStream;
use proc_macro2::TokenStream as Tokens;
use quote::quote;
use syn::{Field, ItemStruct, parse_quote};

/// Makes a struct a set of parameters. It gets a `Default`, a setter for each field, JSON and a JSON schema.
///
/// A field's default is its type's, or the one that `#[default(...)]` gives.
///
/// With `#[parameters(call)]`, a `Call` of the struct gets the same setters. With `#[parameters(locator)]`, a `Locator`
/// of it does. There, a `bool`'s setter takes no argument, and a field that is marked `#[no_setter]` has none.
#[proc_macro_attribute]
pub fn parameters(arguments: TokenStream, item: TokenStream) -> TokenStream {
    let expanded = syn::parse(item).and_then(|item| expand(&arguments.to_string(), item));
    expanded.unwrap_or_else(syn::Error::into_compile_error).into()
}

fn expand(builder: &str, mut item: ItemStruct) -> syn::Result<Tokens> {
    let name = item.ident.clone();
    let builder_setters = match builder {
        "" => Tokens::new(),
        "call" => {
            let setters = item.fields.iter().map(|field| setter(field, &quote!(self.parameters)));
            quote!(impl<T> crate::Call<#name, T> { #(#setters)* })
        }
        "locator" => {
            let setters = item.fields.iter().filter(|field| !has_attribute(field, "no_setter")).map(locator_setter);
            quote!(impl crate::locator::Locator<#name> { #(#setters)* })
        }
        _ => return Err(syn::Error::new_spanned(name, "write #[parameters] with `call`, `locator` or nothing")),
    };
    let own_setters = item.fields.iter().map(|field| setter(field, &quote!(self))).collect::<Vec<_>>();
    let defaults = item.fields.iter().map(default_initializer).collect::<syn::Result<Vec<_>>>()?;

    for field in &mut item.fields {
        let field_type = &field.ty;
        field.attrs.retain(|attribute| !["default", "no_setter"].iter().any(|own| attribute.path().is_ident(own)));
        field.attrs.push(parse_quote!(#[schemars(transform = crate::mark_format::<#field_type>)]));
    }
    Ok(quote! {
        #[derive(Clone, Debug, serde::Deserialize, serde::Serialize, schemars::JsonSchema)]
        #[serde(default, deny_unknown_fields)]
        #[non_exhaustive]
        #item

        #[allow(clippy::derivable_impls)]
        impl Default for #name {
            fn default() -> Self {
                Self { #(#defaults),* }
            }
        }

        impl #name { #(#own_setters)* }

        #builder_setters
    })
}

fn has_attribute(field: &Field, name: &str) -> bool {
    field.attrs.iter().any(|attribute| attribute.path().is_ident(name))
}

/// The field's initializer in `Default::default`.
fn default_initializer(field: &Field) -> syn::Result<Tokens> {
    let name = &field.ident;
    let value = match field.attrs.iter().find(|attribute| attribute.path().is_ident("default")) {
        Some(attribute) => attribute.meta.require_list()?.tokens.clone(),
        None => quote!(Default::default()),
    };
    Ok(quote!(#name: #value))
}

fn documentation(field: &Field) -> Tokens {
    let lines = field.attrs.iter().filter(|attribute| attribute.path().is_ident("doc"));
    quote!(#(#lines)*)
}

/// `owner` is the expression that has the field.
fn setter(field: &Field, owner: &Tokens) -> Tokens {
    let Field { ident: name, ty: field_type, .. } = field;
    let documentation = documentation(field);
    quote! {
        #documentation
        #[allow(clippy::double_must_use)]
        #[must_use = "this returns the changed value"]
        pub fn #name(mut self, #name: impl crate::IntoSetting<#field_type>) -> Self {
            #owner.#name = #name.into_setting();
            self
        }
    }
}

fn locator_setter(field: &Field) -> Tokens {
    let Field { ident: name, ty: field_type, .. } = field;
    if quote!(#field_type).to_string() != "bool" {
        return setter(field, &quote!(self.query));
    }
    let documentation = documentation(field);
    quote! {
        #documentation
        pub fn #name(mut self) -> Self {
            self.query.#name = true;
            self
        }
    }
}
