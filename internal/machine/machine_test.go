package machine_test

import (
	"context"
	"errors"
	"net"
	"strings"
	"testing"

	"acop/internal/machine"
)

func newMachine(t *testing.T) {
	t.Helper()
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	t.Setenv("TMP", dir)
}

// tryTurn returns nil in place of waiting.
func tryTurn(t *testing.T, alone bool) *machine.Turn {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	turn, err := machine.TakeTurn(ctx, alone, cancel)
	if err != nil && !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	return turn
}

func TestOnlyChecksThatShareRunTogether(t *testing.T) {
	for _, c := range []struct{ first, second bool }{{false, false}, {false, true}, {true, false}, {true, true}} {
		newMachine(t)
		first := tryTurn(t, c.first)
		second := tryTurn(t, c.second)
		if together := !c.first && !c.second; (second != nil) != together {
			t.Fatalf("alone %+v: the second got the turn %v", c, second)
		}
		crowded := first.End()
		if second != nil && (!crowded || !second.End()) {
			t.Error("two checks ran together, and one does not know")
		}
		if next := tryTurn(t, c.second); next == nil || next.End() {
			t.Errorf("alone %+v: the machine is not free afterwards", c)
		}
	}
}

func TestACheckThatStartsAcopDoesNotWaitForItself(t *testing.T) {
	newMachine(t)
	outer := tryTurn(t, true)
	defer outer.End()
	name, value, _ := strings.Cut(outer.Env(), "=")
	t.Setenv(name, value)
	inner := tryTurn(t, true)
	if inner == nil {
		t.Fatal("the inner check waits")
	}
	inner.End()
}

func TestSlotsShareNoPort(t *testing.T) {
	newMachine(t)
	take := func() *machine.Slot {
		slot, err := machine.TakeSlot(t.Name())
		if err != nil {
			t.Fatal(err)
		}
		return slot
	}
	first, second := take(), take()
	defer second.Release()
	if first.Number != 0 || second.Number != 1 || max(first.Port-second.Port, second.Port-first.Port) < 10 {
		t.Errorf("got %+v and %+v", first, second)
	}

	// A server that the first job has left behind keeps its ports from the next.
	server, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: first.Port + 9})
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	first.Release()
	third := take()
	defer third.Release()
	if third.Number != 0 || third.Port == first.Port || third.Port == second.Port {
		t.Errorf("got %+v after %+v", third, first)
	}

	newMachine(t)
	stranger := take()
	defer stranger.Release()
	if stranger.Port == second.Port || stranger.Port == third.Port {
		t.Errorf("a process that sees other locks got the port %d too", stranger.Port)
	}
}
