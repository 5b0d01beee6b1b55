package run

import (
	"maps"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"

	"paddock/internal/fault"
	"paddock/internal/text"
)

// The limits of a session. With Output's, they bound its memory.
const (
	maxRunning   = 8
	maxJobs      = 16
	maxVariables = 100
)

// Session holds one connection's jobs and variables. The zero value is ready, and it is safe for
// concurrent use.
type Session struct {
	mu        sync.Mutex
	jobs      []*Job
	started   int
	closed    bool
	variables map[string]string
	cleanUps  []func()
	// toldOfTmp is set once a reply has said what /tmp is.
	toldOfTmp atomic.Bool
}

// admit adds a job if there is room, forgetting the oldest one that has ended.
func (s *Session) admit(job *Job) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	ended := func(j *Job) bool { return j.Outcome().State != Running }
	if s.closed {
		return errEnded()
	}
	if len(slices.DeleteFunc(slices.Clone(s.jobs), ended)) >= maxRunning {
		return fault.New(fault.Conflict, "%d jobs are running already", maxRunning).WithHint("wait for one or stop one with run_job")
	}
	if len(s.jobs) == maxJobs {
		oldest := slices.IndexFunc(s.jobs, ended)
		s.jobs = slices.Delete(s.jobs, oldest, oldest+1)
	}
	s.started++
	job.ID = "j" + strconv.Itoa(s.started)
	s.jobs = append(s.jobs, job)
	return nil
}

// Jobs lists the jobs that are remembered, oldest first.
func (s *Session) Jobs() []*Job {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.jobs)
}

// Job finds a job by its id.
func (s *Session) Job(id string) (*Job, error) {
	for _, job := range s.Jobs() {
		if job.ID == id {
			return job, nil
		}
	}
	return nil, fault.New(fault.NotFound, "this connection has no job %q", text.Clip(id, 40)).
		WithHint("run_job with action=list shows the last %d", maxJobs)
}

// Close stops the session's jobs, and refuses more.
func (s *Session) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	jobs, cleanUps := slices.Clone(s.jobs), s.cleanUps
	s.cleanUps = nil
	for _, job := range jobs {
		job.Stop()
	}
	go func() {
		for _, job := range jobs {
			<-job.Done()
		}
		for _, cleanUp := range cleanUps {
			cleanUp()
		}
	}()
}

func errEnded() error { return fault.New(fault.Unavailable, "the connection has ended") }

// atEnd adds work for when the session is closed and its jobs are done.
func (s *Session) atEnd(cleanUp func()) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return errEnded()
	}
	s.cleanUps = append(s.cleanUps, cleanUp)
	return nil
}

// forget drops a job whose program never started.
func (s *Session) forget(job *Job) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.jobs = slices.DeleteFunc(s.jobs, func(other *Job) bool { return other == job })
	if job.ID == "j"+strconv.Itoa(s.started) {
		s.started--
	}
}

// Live gives the groups that have a program running, newest first.
func (s *Session) Live() (groups []*Group) {
	for _, job := range slices.Backward(s.Jobs()) {
		if len(job.group.Running()) > 0 {
			groups = append(groups, job.group)
		}
	}
	return groups
}

// FirstUseOfTmp reports true once.
func (s *Session) FirstUseOfTmp() bool { return !s.toldOfTmp.Swap(true) }

// Set keeps a variable for the session's commands.
func (s *Session) Set(name, value string, anyName bool) error {
	if err := CheckVariable(name, value, anyName); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, known := s.variables[name]; !known && len(s.variables) == maxVariables {
		return fault.New(fault.TooLarge, "%d variables are set already", maxVariables).WithHint("unset one")
	}
	if s.variables == nil {
		s.variables = map[string]string{}
	}
	s.variables[name] = value
	return nil
}

// Unset forgets a variable, if it is set.
func (s *Session) Unset(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.variables, name)
}

// Variables gives a copy of what is set, which is never nil.
func (s *Session) Variables() map[string]string {
	s.mu.Lock()
	defer s.mu.Unlock()
	variables := map[string]string{}
	maps.Copy(variables, s.variables)
	return variables
}
