// Prints the median nanoseconds of a click and of getting a frame. benches/src/suite/languages.rs has the method.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"slices"
	"strconv"
	"time"

	"rdp-automation/rdp"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	ctx, host := context.Background(), os.Getenv("RDP_HOST")+":"+os.Getenv("RDP_PORT")
	session := must(rdp.Connect(ctx, rdp.Options{Host: host, Username: os.Getenv("RDP_USERNAME"), Password: os.Getenv("RDP_PASSWORD")}))
	defer session.Close()
	for _, work := range []func(){func() { must(session.Mouse.Click(ctx, 800, 300)) }, func() { must(session.Frame(ctx)) }} {
		times := make([]time.Duration, must(strconv.Atoi(os.Args[1])))
		for round := range times {
			time.Sleep(2 * time.Millisecond)
			work()
			started := time.Now()
			work()
			times[round] = time.Since(started)
		}
		slices.Sort(times)
		fmt.Println(times[len(times)/2].Nanoseconds())
	}
}
