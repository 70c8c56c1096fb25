// A Go service that hands strings to C. Modes: leak, which never frees one of them; free; and
// killed, which leaks and then gets SIGKILL.
package main

// #include <stdlib.h>
import "C"

import (
	"os"
	"strings"
	"syscall"
	"time"
	"unsafe"
)

func main() {
	name := strings.Repeat("s", 500)
	for request := 0; request < 100000; request++ {
		text := C.CString(name)
		if os.Args[1] == "free" {
			C.free(unsafe.Pointer(text))
		}
		if request%200 == 0 {
			time.Sleep(time.Millisecond)
		}
	}
	if os.Args[1] == "killed" {
		syscall.Kill(os.Getpid(), syscall.SIGKILL)
		select {}
	}
}
