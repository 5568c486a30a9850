// The scenarios that every language runs, which tests/e2e/lab/languages/scenarios.rs describes and judges, and then
// what is particular to Go.
package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"log"
	"log/slog"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"rdp-automation/rdp"
)

var (
	ctx       = context.Background()
	padColour = color.RGBA{R: 0x7f, G: 0x96, B: 0xb2, A: 0xff}
	forEver   = rdp.WaitForChangeOptions{Region: rdp.Ptr(image.Rect(0, 0, 5, 5)), Timeout: time.Hour}
)

func must[T any](value T, err error) T {
	expect(err == nil, err)
	return value
}

func expect(isSo bool, facts ...any) {
	if !isSo {
		log.Panicln(facts...)
	}
}

func collectGarbage() {
	for range 3 {
		runtime.GC()
		time.Sleep(10 * time.Millisecond)
	}
}

type lineCounter struct{ atomic.Int64 }

func (c *lineCounter) Write(line []byte) (int, error) {
	c.Add(int64(bytes.Count(line, []byte("target=rdp_"))))
	return len(line), nil
}

func main() {
	var logged lineCounter
	expect(rdp.LogTo(ctx, slog.New(slog.NewTextHandler(&logged, &slog.HandlerOptions{Level: slog.LevelDebug}))) == nil)
	host := os.Getenv("RDP_HOST") + ":" + os.Getenv("RDP_PORT")
	options := rdp.Options{Host: host, Username: os.Getenv("RDP_USERNAME"), Password: os.Getenv("RDP_PASSWORD")}
	options.Proxy = os.Getenv("RDP_TEST_PROXY")
	printed := fmt.Sprintf("%v %+v %#v", options, options, options)
	expect(!strings.Contains(printed, options.Password) && !strings.Contains(printed, options.Proxy))
	session := must(rdp.Connect(ctx, options))
	must(session.Agent.Start(ctx))
	for _, scenario := range []func(*rdp.Session) string{clipboard, command, file, element, scripting, failure, cancelInMidDrag, garbage, fork} {
		fmt.Println(scenario(session))
	}
	conventions(session)
	expect(logged.Load() > 0)

	frame, events := must(session.Frame(ctx)), session.Events(ctx)
	var waits sync.WaitGroup
	for range 100 {
		waits.Add(1)
		go func(session *rdp.Session) {
			defer waits.Done()
			_, err := session.WaitForChange(ctx, forEver)
			expect(errors.Is(err, rdp.ErrNotConnected), err)
		}(session)
	}
	time.Sleep(100 * time.Millisecond)
	expect(session.Close() == nil)
	waits.Wait()
	var last rdp.Event
	for event, err := range events {
		last = must(event, err)
	}
	expect(last.Kind == rdp.EventKindDisconnected, last)
	fmt.Println("close_during_a_wait")
	expect(session.Close() == nil)
	fmt.Println("double_close")
	collectGarbage()
	expect(frame.At(800, 300) == padColour)
	fmt.Println("frame_outlives_its_session")
}

func clipboard(session *rdp.Session) string {
	must(session.Clipboard.Set(ctx, "Grüße"))
	must(session.Run(ctx, "xclip -o -selection clipboard >clipboard.txt"))
	expect(must(session.Clipboard.Get(ctx)) == "Grüße")
	return "clipboard"
}

func command(session *rdp.Session) string {
	result := must(session.Run(ctx, "echo ran >>marks; cat; exit 3", rdp.RunOptions{Stdin: "Grüße"}))
	expect(*result.ExitCode == 3 && result.Stdout == "Grüße", result)
	return "command"
}

func file(session *rdp.Session) string {
	expect(os.WriteFile("out", []byte{0, 255}, 0o600) == nil)
	expect(must(session.Files.Push(ctx, "out", "pushed")).Delivery == rdp.DeliveryVerified)
	must(session.Files.Pull(ctx, "pushed", "back"))
	expect(bytes.Equal(must(os.ReadFile("back")), []byte{0, 255}))
	return "file"
}

func element(session *rdp.Session) string {
	field := session.Element("role=edit", rdp.ElementQuery{Index: rdp.Ptr(0)})
	expect(must(field.Fill(ctx, "Müller")).Delivery == rdp.DeliveryVerified)
	expect(must(session.Element("Post").Click(ctx)).Element.Role == rdp.RoleButton)
	return "element"
}

func scripting(session *rdp.Session) string {
	expect(session.SetDefaultTimeout(ctx, time.Minute) == nil)
	booked, notes := session.Element("~Booked*"), session.Element("role=text Notes")
	answers := map[string]rdp.AnyLocator{"posted": booked, "refused": session.Element("Period closed")}
	expect(must(session.WaitForAny(ctx, answers)).Name == "posted" && must(booked.IsVisible(ctx)))
	expect(session.Target("Post").Expect(ctx, rdp.TargetExpectOptions{Text: rdp.Ptr("Post")}) == nil)
	details := session.Element("Details", rdp.ElementQuery{Near: notes, Within: session.Window("~*"), Below: ""})
	expect(details.Expect(ctx, rdp.ElementExpectOptions{Count: rdp.Ptr(1)}) == nil)
	err := booked.Expect(ctx, rdp.ElementExpectOptions{Count: rdp.Ptr(0), Timeout: time.Millisecond})
	expect(errors.Is(err, rdp.ErrExpectationFailed) && strings.Contains(err.Error(), "waiting for"), err)
	popup := must(session.OnPopup(ctx, booked, session.Element("New invoice"), rdp.OnPopupOptions{Times: 1}))
	must(notes.Hover(ctx))
	expect(must(session.RemovePopup(ctx, popup.Name)).Dismissed == 1)
	must(notes.Click(ctx, rdp.ElementClickOptions{Offset: &image.Point{Y: 30}}))
	must(notes.DragTo(ctx, booked))
	return "scripting"
}

func failure(session *rdp.Session) string {
	_, err := session.Element("Details").Click(ctx)
	var failure *rdp.Error
	expect(errors.Is(err, rdp.ErrAmbiguousTarget) && errors.As(fmt.Errorf("wrapped: %w", err), &failure), err)
	expect(failure.Delivery == rdp.DeliveryNotDelivered && len(failure.Details["candidates"].([]any)) == 2, failure)
	for _, x := range []int{5000, 1<<32 + 700} {
		action, err := session.Mouse.Click(ctx, x, 400)
		expect(errors.Is(err, rdp.ErrInvalidRequest) && action.Delivery == "", action, err)
	}
	return "error"
}

func cancelInMidDrag(session *rdp.Session) string {
	dragging, cancel := context.WithCancel(ctx)
	go func() {
		for at := (*image.Point)(nil); at == nil || at.X != 620; at = must(session.Mouse.Pointer(ctx)).Position {
			time.Sleep(10 * time.Millisecond)
		}
		time.Sleep(200 * time.Millisecond)
		cancel()
	}()
	path := []image.Point{image.Pt(620, 120), image.Pt(940, 440)}
	_, err := session.Mouse.Drag(dragging, path, rdp.MouseDragOptions{Duration: 100 * time.Second, Timeout: time.Hour})
	var failure *rdp.Error
	expect(errors.Is(err, context.Canceled) && errors.As(err, &failure) && failure.Delivery == rdp.DeliveryUncertain, err)
	must(session.Mouse.Click(ctx, 700, 400))
	return "cancel_in_mid_drag"
}

func garbage(session *rdp.Session) string {
	frame := must(session.Frame(ctx))
	for range 100 {
		must(session.Frame(ctx))
	}
	collectGarbage()
	expect(frame.At(800, 300) == padColour)
	return "garbage_collection"
}

func fork(session *rdp.Session) string {
	expect(exec.Command("true").Run() == nil && must(session.Info(ctx)).Connected)
	return "fork"
}

func conventions(session *rdp.Session) {
	region := image.Rect(790, 290, 820, 330)
	shot := must(session.Screenshot(ctx, rdp.ScreenshotOptions{Region: &region}))
	expect(shot.Region == region && color.RGBAModel.Convert(must(png.Decode(bytes.NewReader(shot.Data))).At(0, 0)) == padColour, shot.Region)
	must(session.Clipboard.Set(ctx, "", rdp.ClipboardSetOptions{Image: shot.Data}))
	expect(bytes.HasPrefix(must(session.Clipboard.GetImage(ctx)), []byte("\x89PNG")))

	soon, cancel := context.WithTimeout(ctx, 50*time.Millisecond)
	defer cancel()
	_, err := session.WaitForChange(soon, forEver)
	expect(errors.Is(err, context.DeadlineExceeded), err)
	_, err = session.Keyboard.Type(ctx, "\xff")
	expect(errors.Is(err, rdp.ErrInvalidRequest), err)

	_, err = session.Window("").Close(ctx)
	expect(errors.Is(err, rdp.ErrInvalidRequest) && must(session.ForegroundWindow().Find(ctx)).Focused, err)

	frame := must(session.Frame(ctx))
	var readers sync.WaitGroup
	for range 8 {
		readers.Add(1)
		go func() {
			defer readers.Done()
			pixel := frame.RGBA().RGBAAt(800, 300)
			expect(pixel == padColour || pixel == color.RGBA{}, pixel)
			expect(frame.Close() == nil && must(session.Info(ctx)).Connected)
		}()
	}
	readers.Wait()
	_, err = frame.Hash()
	expect(errors.Is(err, rdp.ErrInvalidHandle), err)
}
