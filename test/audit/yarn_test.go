package audit

import (
	"math"
	"regexp"
	"strconv"
	"testing"

	"github.com/allocledger/allocledger/internal/reports/usage"
	"github.com/allocledger/allocledger/internal/testenv"
)

var appSummary = regexp.MustCompile(`ApplicationSummary: appId=(application_\d+_\d+),.*?,memorySeconds=(\d+)`)

func yarnsOwnMemorySeconds(s *site, path string) map[string]float64 {
	own := map[string]float64{}
	for _, match := range appSummary.FindAllSubmatch(s.readGzip(path), -1) {
		// A ResourceManager that restarts repeats the summaries of finished applications.
		seconds, _ := strconv.ParseFloat(string(match[2]), 64)
		own[string(match[1])] = max(own[string(match[1])], seconds)
	}
	return own
}

func TestRealLogsGiveYARNsOwnMemorySeconds(t *testing.T) {
	for _, log := range []struct {
		file, zone string
		apps       int
	}{
		{"rm-2.7.2-fair.log.gz", "America/Denver", 4},
		{"rm-2.8.5-capacity.log.gz", "America/Los_Angeles", 6},
		{"rm-2.10.0-capacity.log.gz", "UTC", 21},
		{"rm-3.3.1-capacity.log.gz", "Asia/Bangkok", 6},
	} {
		t.Run(log.file, func(t *testing.T) {
			path := testenv.Data(t, "yarn-logs/"+log.file)
			s := runningSite(t)
			s.mustRun("import", path, "--cluster", "yarn", "--tz", log.zone)

			own, ours := yarnsOwnMemorySeconds(s, path), map[string]float64{}
			for _, row := range rows[usage.Usage](s, usage.Totals.Spec(), "by=app") {
				if bytes, _ := row.Allocated.Rat("memory").Float64(); bytes > 0 {
					ours[row.Group["app"]] = bytes / (1 << 20)
				}
			}
			var worst float64
			for app, want := range own {
				if math.Abs(ours[app]-want) > want*0.0025 {
					t.Errorf("%s has %.3f MiB-seconds, and YARN says %.0f", app, ours[app], want)
				} else if want > 0 {
					worst = max(worst, math.Abs(ours[app]-want)/want)
				}
			}
			if len(ours) != log.apps || len(own) < log.apps {
				t.Errorf("we have %d applications and YARN %d, want %d", len(ours), len(own), log.apps)
			}
			t.Logf("the largest difference is %.3f%%", worst*100)

			before := s.reports()
			s.mustRun("import", path, "--cluster", "yarn", "--tz", log.zone)
			s.expectReports(before)
			s.mustRun("rebuild")
			s.expectReports(before)
		})
	}
}
