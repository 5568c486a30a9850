package rdp

import "fmt"

// Code says what kind of failure an [Error] is. Its values are stable, and are targets for [errors.Is].
type Code string

func (code Code) Error() string { return string(code) }

// Error is a failure: its cause, what to do about it, and whether the action reached the remote side.
type Error struct {
	// Code is a stable name such as authentication_failed.
	Code Code `json:"code"`
	// Message is the cause, for people.
	Message string `json:"message"`
	// Hint says what to do about it, and may be empty.
	Hint string `json:"hint"`
	// Details has facts for programs, such as the candidates of an ambiguous target.
	Details map[string]any `json:"details"`
	// Delivery says how far the action got.
	Delivery Delivery `json:"delivery"`
	// SafeToRetry says whether repeating the call cannot apply anything twice.
	SafeToRetry bool `json:"safe_to_retry"`

	cause error
}

func (e *Error) Error() string {
	text := "rdp: " + e.Message
	if e.Hint != "" {
		text += ". " + e.Hint
	}
	log, _ := e.Details["call_log"].([]any)
	for _, line := range log {
		text += fmt.Sprint("\n  ", line)
	}
	return text
}

// Is reports whether target is the error's code.
func (e *Error) Is(target error) bool { return target == e.Code }

// Unwrap gives the context's error, if that is what cancelled the call.
func (e *Error) Unwrap() error { return e.cause }

func refusal(code Code, message string, cause error) *Error {
	return &Error{Code: code, Message: message, Delivery: DeliveryNotDelivered, SafeToRetry: true, cause: cause}
}
