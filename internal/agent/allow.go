package agent

// permit lets a worker run the commands that its job needs.
func (p *Preset) permit(Turn) (args, env []string) { return nil, nil }
