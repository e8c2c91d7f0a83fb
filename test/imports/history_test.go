package imports

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"
)

// A history's times are minutes after its first instant, which lies just before a month ends.
var firstInstant = time.Date(2026, 3, 30, 0, 0, 0, 0, time.UTC)

const horizon = 4 * 24 * 60

func stamp(minute int) time.Time { return firstInstant.Add(time.Duration(minute) * time.Minute) }
func iso(minute int) string      { return stamp(minute).Format(time.RFC3339) }

// run is a stretch of work as the scheduler tells it at some time.
type run struct {
	job, submit, start, end int
	cores, nodes, paused    int
	user                    string
}

// story is a run, and how the scheduler's word on it changes.
type story struct {
	run
	bootedAt  int // until then it is shown as having started at its submission
	revisedAt int // from then on it is shown as revised
	revised   run
}

// history begins with a job that never ends, so that every dump shows when it was taken.
func newHistory(random *rand.Rand) []story {
	all := []story{{run: run{job: 1, end: 2 * horizon, cores: 2, nodes: 1, user: "u0"}, revisedAt: 2 * horizon}}
	for job := 2; job < 25; job++ {
		for submit, again := random.IntN(horizon), true; again; again = random.IntN(4) == 0 {
			r := run{job: job, submit: submit, start: submit + random.IntN(3)*random.IntN(200), cores: 2 + 2*random.IntN(8), nodes: 1 + random.IntN(2)}
			r.end, r.user = r.start+random.IntN(4)*random.IntN(900), fmt.Sprint("u", random.IntN(3))
			s := story{run: r, revisedAt: 2 * horizon, revised: r}
			switch kind := random.IntN(8); {
			case kind == 0:
				s.bootedAt = r.start
			case kind == 1 && r.end-r.start > 10:
				s.paused = (r.end - r.start) / 3
			case kind < 5:
				s.revisedAt = r.end + 60 + random.IntN(1000)
				s.revised.end = []int{r.end + 50, (r.start + r.end) / 2, r.end, r.end}[random.IntN(4)]
				s.revised.cores, s.revised.user = r.cores+2*random.IntN(2), []string{r.user, "moved"}[random.IntN(2)]
			}
			all, submit = append(all, s), r.end+51+random.IntN(100)
		}
	}
	return all
}

// input is a dump of what had not ended by since, or the part of a log from since, taken at a minute.
type input struct{ since, taken int }

// shown returns the runs in a dump, those that still run with an end after it was taken.
func (in input) shown(history []story, slurm bool) (runs []run) {
	for _, s := range history {
		r := s.run
		switch {
		case in.taken >= s.revisedAt:
			r = s.revised
		case slurm && in.taken < s.bootedAt:
			r.start = r.submit
		}
		if r.paused > 0 && (!slurm || r.end > in.taken) {
			r.paused = 0
		}
		if r.start <= in.taken && r.end >= in.since {
			runs = append(runs, r)
		}
	}
	return runs
}

// format writes inputs, and naively says how many core-minutes each user has by some of them, which are oldest first.
type format struct {
	write func(history []story, in input) string
	model func(history []story, standing []input) map[string]int
}

var formats = map[string]format{
	"sacct":      {writeSacct, newestWins(true)},
	"table":      {writeTable, newestWins(false)},
	"kubernetes": {writePods, modelPods},
	"yarn-log":   {writeLog, modelLog},
}

func newestWins(slurm bool) func([]story, []input) map[string]int {
	return func(history []story, standing []input) map[string]int {
		newest := map[[2]int]run{}
		for _, in := range standing {
			for _, r := range in.shown(history, slurm) {
				r.end = min(r.end, in.taken)
				newest[[2]int{r.job, r.submit}] = r
			}
		}
		minutes := map[string]int{}
		for _, r := range newest {
			minutes[r.user] += r.cores * (r.end - r.start - r.paused)
		}
		return minutes
	}
}

func writeSacct(history []story, in input) string {
	text := "JobID|User|State|Submit|Start|End|ElapsedRaw|Suspended|NodeList|AllocTRES\n"
	for _, r := range in.shown(history, true) {
		state, end := "COMPLETED", fmt.Sprint(stamp(r.end).Unix())
		if r.end > in.taken {
			state, end = "RUNNING", "Unknown"
		}
		text += fmt.Sprintf("%d|%s|%s|%d|%d|%s|%d|%02d:%02d:00|n[1-%d]|cpu=%d\n", r.job, r.user, state, stamp(r.submit).Unix(), stamp(r.start).Unix(), end,
			60*(min(r.end, in.taken)-r.start-r.paused), r.paused/60, r.paused%60, r.nodes, r.cores)
	}
	return text
}

func writeTable(history []story, in input) string {
	text := fmt.Sprintf("container,user,requested,start,end,cpu\nclock-%d,u0,,%s,%[2]s,1\n", in.taken, iso(in.taken))
	for _, r := range in.shown(history, false) {
		end := iso(r.end)
		if r.end > in.taken {
			end = ""
		}
		text += fmt.Sprintf("%d-%d,%s,%s,%s,%s,%d\n", r.job, r.submit, r.user, iso(r.submit), iso(r.start), end, r.cores)
	}
	return text
}

// podCores is a pod's size as a dump shows it. Every third is resized halfway.
func podCores(r run, taken int) int {
	if r.job%3 == 0 && taken > (r.start+r.end)/2 {
		return r.cores + 1
	}
	return r.cores
}

func writePods(history []story, in input) string {
	var items []string
	for node := range 3 {
		if node < 2 || in.taken < horizon/2 {
			items = append(items, fmt.Sprintf(`{"kind":"Node","metadata":{"name":"n%d","creationTimestamp":%q},"status":{"allocatable":{"cpu":"%d"},`+
				`"conditions":[{"type":"Ready","status":"True","lastHeartbeatTime":%q}]}}`, node, iso(0), 1000+node*in.taken/2000, iso(in.taken)))
		}
	}
	for _, s := range history {
		if s.start > in.taken || s.end < in.since {
			continue
		}
		status := `"phase":"Running"`
		if s.end <= in.taken {
			status = fmt.Sprintf(`"phase":"Succeeded","containerStatuses":[{"state":{"terminated":{"finishedAt":%q}}}]`, iso(s.end))
		}
		items = append(items, fmt.Sprintf(`{"kind":"Pod","metadata":{"uid":"%d-%d","name":"p%[1]d","namespace":%[3]q,"creationTimestamp":%q},`+
			`"spec":{"nodeName":"n%d","containers":[{"resources":{"requests":{"cpu":"%d"}}}]},`+
			`"status":{%s,"conditions":[{"type":"PodScheduled","status":"True","lastTransitionTime":%q}]}}`,
			s.job, s.submit, s.user, iso(s.submit), s.job%2, podCores(s.run, in.taken), status, iso(s.start)))
	}
	return `{"apiVersion":"v1","kind":"List","items":[` + strings.Join(items, ",\n") + "]}\n"
}

// modelPods gives a pod the size that it was first seen with, and another from when it was seen running with that.
func modelPods(history []story, standing []input) map[string]int {
	minutes := map[string]int{}
	for _, s := range history {
		from, cores := s.start, 0
		for _, in := range standing {
			if s.start > in.taken || s.end < in.since {
				continue
			}
			if cores == 0 {
				cores = podCores(s.run, in.taken)
			}
			until := min(s.end, in.taken)
			minutes[s.user] += cores * (until - from)
			from, cores = until, podCores(s.run, in.taken)
		}
	}
	return minutes
}

func writeLog(history []story, in input) string {
	var lines []string
	line := func(minute int, text string, arguments ...any) {
		if minute >= in.since && minute <= in.taken {
			lines = append(lines, stamp(minute).Format("2006-01-02 15:04:05,000")+" INFO org.apache.hadoop.yarn.server.resourcemanager.Scheduler: "+fmt.Sprintf(text, arguments...))
		}
	}
	line(in.since, "Release request cache is cleaned up")
	for i, s := range history {
		container := fmt.Sprintf("container_1700000000000_%04d_01_000001", i+1)
		line(s.start, "Accepted application application_1700000000000_%04d from user: %s, in queue: root.%[2]s", i+1, s.user)
		line(s.start, "%s Container Transitioned from NEW to ALLOCATED", container)
		line(s.start, "Assigned container %s of capacity <memory:1024, vCores:%d> on host n1:1, which has 1 containers, "+
			"<memory:1024, vCores:1> used and <memory:1024, vCores:1> available after allocation", container, s.cores)
		line(s.end, "%s Container Transitioned from RUNNING to COMPLETED", container)
	}
	line(in.taken, "Release request cache is cleaned up")
	slices.SortStableFunc(lines, func(a, b string) int { return strings.Compare(a[:19], b[:19]) })
	return strings.Join(lines, "\n") + "\n"
}

// modelLog counts a container whose start is in a log until its end, or for as long as logs follow each other within an hour.
func modelLog(history []story, standing []input) map[string]int {
	covered := func(minute int) bool {
		return slices.ContainsFunc(standing, func(in input) bool { return in.since <= minute && minute <= in.taken })
	}
	minutes := map[string]int{}
	for _, s := range history {
		if !covered(s.start) {
			continue
		}
		until := s.start
		for range standing {
			for _, in := range standing {
				if in.since <= until+60 && (until > s.start || in.since <= until) {
					until = max(until, in.taken)
				}
			}
		}
		if covered(s.end) {
			until = s.end
		}
		minutes[s.user] += s.cores * (until - s.start)
	}
	return minutes
}
