package proc

// SignalMember finds no member, as Windows has no process groups to signal.
func (p *Process) SignalMember(int, string) (member bool, err error) { return false, nil }
