package rdp

/*
#cgo pkg-config: rdp
#include <rdp.h>
*/
import "C"

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"runtime"
	"sync"
	"unsafe"
)

// group is operations on one session, and on one target in it if they have one.
type group struct {
	// session is nil for operations that need none.
	session *handle
	target  []argument
}

// handle frees a native session once nothing refers to it any more.
type handle struct{ value C.uint64_t }

func newHandle(value C.uint64_t) *handle {
	owner := &handle{value}
	runtime.AddCleanup(owner, func(value C.uint64_t) { C.rdp_session_free(value) }, value)
	return owner
}

func (h *handle) native() C.uint64_t {
	if h == nil {
		return 0
	}
	return h.value
}

var checkABI = sync.OnceValue(func() error {
	var failure C.rdp_error
	return check(C.rdp_check_abi(C.RDP_ABI_VERSION, &failure), &failure)
})

func check(status C.rdp_status, failure *C.rdp_error) error {
	if status != C.RDP_FAILED {
		return nil
	}
	return takeError(*failure)
}

func takeError(failure C.rdp_error) *Error {
	defer C.rdp_error_free(failure)
	info := C.rdp_error_info{size: C.sizeof_rdp_error_info}
	C.rdp_error_read(failure, &info)
	taken := new(Error)
	if err := json.Unmarshal([]byte(C.GoString(info.json)), taken); err != nil {
		return &Error{Code: ErrInternal, Message: "an error could not be read", Delivery: DeliveryUncertain, cause: err}
	}
	return taken
}

func cString(text string) *C.char {
	return (*C.char)(unsafe.Pointer(unsafe.StringData(text + "\x00")))
}

// run submits an operation as JSON, and waits for it.
func (g group) run(ctx context.Context, operation string, arguments []argument, use func(C.rdp_result) error) error {
	var encoder encoder
	parameters, err := encoder.parameters(g.target, arguments)
	if err != nil {
		return refusal(ErrInvalidRequest, err.Error(), nil)
	}
	var pinner runtime.Pinner
	defer pinner.Unpin()
	views := make([]C.rdp_bytes, len(encoder.attachments))
	for index, data := range encoder.attachments {
		pinner.Pin(unsafe.SliceData(data))
		views[index] = C.rdp_bytes{data: (*C.uint8_t)(unsafe.SliceData(data)), length: C.size_t(len(data))}
	}
	return g.await(ctx, use, func(queue C.rdp_queue, id *C.rdp_call_id, failure *C.rdp_error) C.rdp_status {
		return C.rdp_submit(queue, g.session.native(), cString(operation), cString(parameters), unsafe.SliceData(views),
			C.size_t(len(views)), id, failure)
	})
}

func isInt32(number int) bool { return int(int32(number)) == number }

// click is mouse.click with its defaults, for which JSON would cost several times the click.
func (g group) click(ctx context.Context, x, y int) (Action, error) {
	// A click has no other result than that it was delivered.
	ignore := func(C.rdp_result) error { return nil }
	err := g.await(ctx, ignore, func(queue C.rdp_queue, id *C.rdp_call_id, failure *C.rdp_error) C.rdp_status {
		return C.rdp_submit_click(queue, g.session.native(), C.int32_t(x), C.int32_t(y), id, failure)
	})
	if err != nil {
		return Action{}, err
	}
	return Action{Delivery: DeliveryDelivered}, nil
}

// submission starts a call on a queue. It leaves id zero if the call has already succeeded.
type submission func(queue C.rdp_queue, id *C.rdp_call_id, failure *C.rdp_error) C.rdp_status

// await waits for a call on a queue of its own, and gives its result to use, which may not keep it.
func (g group) await(ctx context.Context, use func(C.rdp_result) error, submit submission) error {
	if err := checkABI(); err != nil {
		return err
	}
	if err := ctx.Err(); err != nil {
		return refusal(ErrCancelled, "the call was cancelled", err)
	}
	var (
		queue   C.rdp_queue
		id      C.rdp_call_id
		done    C.rdp_completion
		failure C.rdp_error
	)
	if err := check(C.rdp_queue_new(&queue, &failure), &failure); err != nil {
		return err
	}
	defer C.rdp_queue_free(queue)
	defer runtime.KeepAlive(g.session)
	if err := check(submit(queue, &id, &failure), &failure); err != nil || id == 0 {
		return err
	}
	stopCancelling := context.AfterFunc(ctx, func() { C.rdp_cancel(id, nil) })
	defer stopCancelling()
	if err := check(C.rdp_queue_next(queue, -1, &done, &failure), &failure); err != nil {
		return err
	}
	if done.error != 0 {
		taken := takeError(done.error)
		if errors.Is(taken, ErrCancelled) {
			taken.cause = ctx.Err()
		}
		return taken
	}
	defer C.rdp_result_free(done.result)
	return use(done.result)
}

func (g group) nothing(ctx context.Context, operation string, arguments ...argument) error {
	return g.run(ctx, operation, arguments, func(C.rdp_result) error { return nil })
}

func (g group) frame(ctx context.Context, operation string, arguments ...argument) (*Frame, error) {
	var frame *Frame
	err := g.run(ctx, operation, arguments, func(result C.rdp_result) (err error) {
		var value C.rdp_frame
		var failure C.rdp_error
		if err = check(C.rdp_result_frame(result, &value, &failure), &failure); err == nil {
			frame, err = newFrame(value)
		}
		return err
	})
	return frame, err
}

func (g group) connect(ctx context.Context, options Options) (*handle, error) {
	var session *handle
	err := g.run(ctx, "connect", []argument{{"", options}}, func(result C.rdp_result) error {
		var value C.rdp_session
		var failure C.rdp_error
		err := check(C.rdp_result_session(result, &value, &failure), &failure)
		session = newHandle(value)
		return err
	})
	return session, err
}

// data runs an operation whose result is a T, under field if that is not empty.
func data[T any](ctx context.Context, g group, operation, field string, arguments ...argument) (T, error) {
	var value T
	err := g.run(ctx, operation, arguments, reader(&value, field))
	return value, err
}

// reader decodes a result into a value.
func reader[T any](value *T, field string) func(C.rdp_result) error {
	return func(result C.rdp_result) error {
		var text *C.char
		C.rdp_result_json(result, &text, nil)
		var plain any
		if err := json.Unmarshal([]byte(C.GoString(text)), &plain); err != nil {
			return &Error{Code: ErrInternal, Message: "a result could not be read", Delivery: DeliveryUncertain, cause: err}
		}
		if field != "" {
			plain = plain.(map[string]any)[field]
		}
		decode(reflect.ValueOf(value).Elem(), plain, func(index int) []byte {
			var view C.rdp_bytes
			C.rdp_result_attachment(result, C.size_t(index), &view, nil)
			return bytes.Clone(unsafe.Slice((*byte)(view.data), view.length))
		})
		return nil
	}
}
