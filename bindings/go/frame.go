package rdp

// #include <rdp.h>
import "C"

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"image/color"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"
)

// The collector cannot see a frame's pixels, so it is told to look once this many bytes of them have been handed out.
const bytesBetweenCollections = 256 << 20

var uncollectedBytes atomic.Int64

// Frame is a picture of the desktop, and an [image.Image]. It never changes, and it outlives its session.
// Its pixels stay where the library has them until it is closed or collected.
type Frame struct {
	// Seq goes up by one each time pixels change.
	Seq int64
	// Damage has boxes around what changed since the frame before, or since the one that WaitForChange was given.
	Damage []image.Rectangle

	bounds   image.Rectangle
	appeared time.Time
	cleanup  runtime.Cleanup
	lock     sync.RWMutex
	value    C.rdp_frame
	// shared has no pixels once the frame is closed.
	shared image.RGBA
}

// The pictures of an unchanged screen share their pixels, so only the first counts.
var lastCounted atomic.Uintptr

func newFrame(value C.rdp_frame) (*Frame, error) {
	info := C.rdp_frame_info{size: C.sizeof_rdp_frame_info}
	var failure C.rdp_error
	if err := check(C.rdp_frame_read(value, &info, &failure), &failure); err != nil {
		return nil, err
	}
	bounds := image.Rect(0, 0, int(info.width), int(info.height))
	pixels := unsafe.Slice((*byte)(info.pixels), 4*bounds.Dx()*bounds.Dy())
	frame := &Frame{
		Seq:      int64(info.seq),
		bounds:   bounds,
		appeared: time.Now().Add(-time.Duration(float64(info.age_seconds) * float64(time.Second))),
		value:    value,
		shared:   image.RGBA{Pix: pixels, Stride: 4 * bounds.Dx(), Rect: bounds},
	}
	for _, box := range unsafe.Slice(info.damage, info.damage_count) {
		area := image.Rect(int(box.x), int(box.y), int(box.x+box.width), int(box.y+box.height))
		frame.Damage = append(frame.Damage, area)
	}
	frame.cleanup = runtime.AddCleanup(frame, func(value C.rdp_frame) { C.rdp_frame_free(value) }, value)
	address := uintptr(unsafe.Pointer(info.pixels))
	hasNewPixels := lastCounted.Swap(address) != address
	if hasNewPixels && uncollectedBytes.Add(int64(len(pixels))) > bytesBetweenCollections {
		uncollectedBytes.Store(0)
		go runtime.GC()
	}
	return frame, nil
}

// Frame gives the newest picture of the desktop. It copies no pixels.
func (s *Session) Frame(ctx context.Context) (*Frame, error) {
	if err := ctx.Err(); err != nil {
		return nil, refusal(ErrCancelled, "the call was cancelled", err)
	}
	defer runtime.KeepAlive(s.session)
	var value C.rdp_frame
	var failure C.rdp_error
	if err := check(C.rdp_session_frame(s.session.native(), &value, &failure), &failure); err != nil {
		return nil, err
	}
	return newFrame(value)
}

// Bounds gives the desktop's size.
func (f *Frame) Bounds() image.Rectangle { return f.bounds }

// ColorModel is RGBA.
func (f *Frame) ColorModel() color.Model { return color.RGBAModel }

// At gives one pixel, which is transparent once the frame is closed.
func (f *Frame) At(x, y int) color.Color {
	f.lock.RLock()
	defer f.lock.RUnlock()
	return f.shared.RGBAAt(x, y)
}

// RGBA gives a copy in Go's own memory, which encoders are much faster with. It is empty once the frame is closed.
func (f *Frame) RGBA() *image.RGBA {
	f.lock.RLock()
	defer f.lock.RUnlock()
	return &image.RGBA{Pix: bytes.Clone(f.shared.Pix), Stride: f.shared.Stride, Rect: f.shared.Rect}
}

// Hash gives a hash of the size and pixels, as 16 hexadecimal digits. It is not cryptographic.
func (f *Frame) Hash() (string, error) {
	f.lock.RLock()
	defer f.lock.RUnlock()
	var hash C.uint64_t
	var failure C.rdp_error
	if err := check(C.rdp_frame_hash(f.value, &hash, &failure), &failure); err != nil {
		return "", err
	}
	return fmt.Sprintf("%016x", uint64(hash)), nil
}

// Age says how long ago this picture appeared.
func (f *Frame) Age() time.Duration { return time.Since(f.appeared) }

// Close frees the pixels now, rather than at the next collection. Closing twice does nothing.
func (f *Frame) Close() error {
	f.lock.Lock()
	defer f.lock.Unlock()
	f.cleanup.Stop()
	C.rdp_frame_free(f.value)
	f.value = 0
	f.shared = image.RGBA{}
	return nil
}
