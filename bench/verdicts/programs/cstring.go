// Hands two strings to C for each query, and frees one.
package main

// #include <stdlib.h>
import "C"

import (
	"os"
	"strings"
	"time"
	"unsafe"
)

func main() {
	text := strings.Repeat("s", 500)
	for query := 0; query < 300000; query++ {
		schema, statement := C.CString(text), C.CString(text)
		C.free(unsafe.Pointer(statement))
		if len(os.Args) > 1 {
			C.free(unsafe.Pointer(schema))
		}
		if query%100 == 0 {
			time.Sleep(time.Millisecond)
		}
	}
}
