// Serves short connections, each with a heartbeat.
package main

import (
	"fmt"
	"net"
	"os"
	"time"
)

func serve(connection net.Conn) {
	heartbeat := time.NewTicker(time.Hour)
	if len(os.Args) > 1 {
		defer heartbeat.Stop()
	}
	connection.Close()
}

func main() {
	for turn := 0; turn < 1500; turn++ {
		for i := 0; i < 1000; i++ {
			connection, _ := net.Pipe()
			serve(connection)
		}
		time.Sleep(10 * time.Millisecond)
		if turn == 550 {
			fmt.Println("ready")
		}
	}
}
