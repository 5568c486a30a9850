package rdp

// Between Go's conventions and the library's JSON: zero values, durations, geometry and bytes.

import (
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"reflect"
	"time"
	"unicode/utf8"
)

// Ptr gives a pointer to a value, for the options whose zero is not their default.
func Ptr[T any](value T) *T { return &value }

// AnyLocator is a locator of any kind, as the argument of another call.
type AnyLocator interface {
	// query gives its kind and its fields.
	query() (string, []argument)
}

// Anchor is what a match is placed by: a string, or a locator.
type Anchor = any

// argument is one parameter, or without a name a struct or a slice of structs of them.
type argument struct {
	name  string
	value any
}

// unlessEmpty is a parameter that an empty string leaves out.
func unlessEmpty(name, value string) argument {
	if value == "" {
		return argument{name, nil}
	}
	return argument{name, value}
}

type encoder struct {
	attachments [][]byte
	err         error
}

func (e *encoder) parameters(lists ...[]argument) (string, error) {
	text, err := json.Marshal(e.fields(lists...))
	return string(text), errors.Join(e.err, err)
}

func (e *encoder) fields(lists ...[]argument) map[string]any {
	fields := map[string]any{}
	for _, list := range lists {
		for _, each := range list {
			switch value := reflect.ValueOf(each.value); {
			case each.value == nil:
			case each.name == "call":
				// A model's tool call passes as encoding/json writes it, a json.RawMessage too.
				fields[each.name] = each.value
			case each.name != "":
				fields[each.name] = e.encode(each.name, value)
			case value.Kind() == reflect.Struct:
				e.fill(fields, value)
			case value.Len() > 1:
				e.err = errors.New("a call takes one struct of options at most")
			case value.Len() == 1:
				e.fill(fields, value.Index(0))
			}
		}
	}
	if _, isSet := fields["at_pointer"]; isSet {
		for _, name := range []string{"at_pointer", "x", "y"} {
			delete(fields, name)
		}
	}
	return fields
}

func (e *encoder) fill(fields map[string]any, from reflect.Value) map[string]any {
	for index := range from.NumField() {
		if value := from.Field(index); !value.IsZero() {
			name := from.Type().Field(index).Tag.Get("json")
			fields[name] = e.encode(name, value)
		}
	}
	return fields
}

func (e *encoder) encode(name string, value reflect.Value) any {
	switch plain := value.Interface().(type) {
	case AnyLocator:
		kind, arguments := plain.query()
		return map[string]any{kind: e.fields(arguments)}
	case time.Duration:
		return plain.Seconds()
	case image.Point:
		return []int{plain.X, plain.Y}
	case image.Rectangle:
		return []int{plain.Min.X, plain.Min.Y, plain.Dx(), plain.Dy()}
	case []byte:
		e.attachments = append(e.attachments, plain)
		return map[string]int{"attachment": len(e.attachments) - 1}
	}
	switch value.Kind() {
	case reflect.String:
		// encoding/json would put U+FFFD in its place, and that would be typed.
		if !utf8.ValidString(value.String()) {
			e.err = fmt.Errorf("%s is not UTF-8", name)
		}
	case reflect.Interface:
		// An empty anchor is left out, like any other zero value.
		if value.IsNil() || value.Elem().IsZero() {
			return nil
		}
		return e.encode(name, value.Elem())
	case reflect.Pointer:
		return e.encode(name, value.Elem())
	case reflect.Struct:
		return e.fill(map[string]any{}, value)
	case reflect.Map:
		items := map[string]any{}
		for key, item := range value.Seq2() {
			// The key is encoded only to check that it is UTF-8.
			e.encode(name, key)
			items[key.String()] = e.encode(name, item)
		}
		return items
	case reflect.Slice:
		items := make([]any, value.Len())
		for index := range items {
			items[index] = e.encode(name, value.Index(index))
		}
		return items
	}
	return value.Interface()
}

func decode(into reflect.Value, plain any, attachment func(int) []byte) {
	if plain == nil {
		return
	}
	fields, _ := plain.(map[string]any)
	number := func(name string) int { return int(fields[name].(float64)) }
	switch target := into.Addr().Interface().(type) {
	case *time.Duration:
		*target = time.Duration(plain.(float64) * float64(time.Second))
	case *image.Point:
		*target = image.Pt(number("x"), number("y"))
	case *image.Rectangle:
		*target = image.Rect(0, 0, number("width"), number("height")).Add(image.Pt(number("x"), number("y")))
	case *[]byte:
		*target = attachment(number("attachment"))
	default:
		switch into.Kind() {
		case reflect.Pointer:
			into.Set(reflect.New(into.Type().Elem()))
			decode(into.Elem(), plain, attachment)
		case reflect.Struct:
			for index := range into.NumField() {
				name := into.Type().Field(index).Tag.Get("json")
				decode(into.Field(index), fields[name], attachment)
			}
		case reflect.Slice:
			items := plain.([]any)
			into.Set(reflect.MakeSlice(into.Type(), len(items), len(items)))
			for index, item := range items {
				decode(into.Index(index), item, attachment)
			}
		default:
			into.Set(reflect.ValueOf(plain).Convert(into.Type()))
		}
	}
}
