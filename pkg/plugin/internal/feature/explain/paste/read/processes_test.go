package read_test

import "testing"

func TestProcesses(t *testing.T) {
	run(t,
		is("ps", sample(t, "ps"), "1811 425m", "2050 30m 3% ? nginx", "whole life", "!hunter2"),
		is("cut off under its header", "USER PID %CPU %MEM COMMAND\napp 7 55.0", "it uses 550m"),
		is("cut off without one", "sda 18.05 0.00 1.16 3 1606", "^line 1 could not be read"),
		is("across lines", "app 7\n55.0 1.0 100 100 ? S 10:00 0:01 java\n", "could not be read", "!550m"),
	)
}
