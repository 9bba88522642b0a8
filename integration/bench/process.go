package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

const waitTimeout = 30 * time.Second

// process is a server that the benchmark started. Its output goes to a file.
type process struct {
	pid     int
	logPath string
	stop    func()
}

// spawn returns once the program has logged ready, so that no call goes to a port that it failed to get.
func (b *bench) spawn(ctx context.Context, ready, program string, args ...string) (*process, error) {
	output, err := os.CreateTemp(b.dir, "log")
	if err != nil {
		return nil, err
	}
	defer func() { _ = output.Close() }()
	command := exec.CommandContext(ctx, program, args...)
	command.Env = append(os.Environ(), "XDG_DATA_HOME="+b.dir, "XDG_CONFIG_HOME="+b.dir)
	command.Stdout, command.Stderr = output, output
	if err := command.Start(); err != nil {
		return nil, err
	}
	exited := make(chan error, 1)
	go func() {
		exited <- command.Wait()
		close(exited)
	}()
	p := &process{pid: command.Process.Pid, logPath: output.Name(), stop: func() {
		_ = command.Process.Kill() // it may have ended already
		<-exited
		_ = os.Remove(output.Name())
	}}
	for deadline := time.Now().Add(waitTimeout); ; time.Sleep(5 * time.Millisecond) {
		ended := len(exited) > 0
		logged, err := os.ReadFile(p.logPath)
		if bytes.Contains(logged, []byte(ready)) {
			return p, nil
		}
		if err != nil || ended || time.Now().After(deadline) {
			p.stop()
			return nil, errors.Join(fmt.Errorf("%s did not start:\n%s", program, logged), err)
		}
	}
}

// usage is what processes have used so far.
type usage struct {
	cpu time.Duration
	// privateBytes leaves out the pages of the binary, which the kernel shares and can drop.
	residentBytes, privateBytes, logBytes int64
}

func usageOf(processes ...*process) (usage, error) {
	var sum usage
	for _, p := range processes {
		// This is clock_getcpuclockid(3). It counts nanoseconds, where /proc counts hundredths of a second.
		var cpu unix.Timespec
		clockErr := unix.ClockGettime(int32(^p.pid<<3|2), &cpu)
		resident, residentErr := p.memory("VmRSS")
		private, privateErr := p.memory("RssAnon")
		logFile, logErr := os.Stat(p.logPath)
		if err := errors.Join(clockErr, residentErr, privateErr, logErr); err != nil {
			return usage{}, err
		}
		sum.cpu += time.Duration(cpu.Nano())
		sum.residentBytes += resident
		sum.privateBytes += private
		sum.logBytes += logFile.Size()
	}
	return sum, nil
}

func (p *process) memory(kind string) (int64, error) {
	text, readErr := procValue(fmt.Sprintf("/proc/%d/status", p.pid), kind)
	kilobytes, numberErr := strconv.ParseInt(strings.TrimSuffix(text, " kB"), 10, 64)
	return kilobytes << 10, errors.Join(readErr, numberErr)
}

// procValue reads a file of "name: value" lines. A name that is not there gives "".
func procValue(path, name string) (string, error) {
	text, err := os.ReadFile(path)
	for line := range strings.Lines(string(text)) {
		if key, value, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == name {
			return strings.TrimSpace(value), nil
		}
	}
	return "", err
}

// freeAddresses finds distinct loopback addresses that nothing listens on.
func freeAddresses(count int) ([]string, error) {
	addresses := make([]string, count)
	for i := range addresses {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		defer func() { _ = listener.Close() }()
		addresses[i] = listener.Addr().String()
	}
	return addresses, nil
}
