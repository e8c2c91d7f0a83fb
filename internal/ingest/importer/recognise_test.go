package importer

import (
	"strings"
	"testing"
)

func TestOtherSchedulersAreNamed(t *testing.T) {
	for content, want := range map[string]string{
		"03/01/2026 08:00:00;S;7.head;user=ann queue=short start=1772352000\n03/01/2026 09:00:00;E;7.head;user=ann end=1772355600\n": "PBS",
		"Job Id: 7.head\n    Job_Name = fit\n":                                                           "PBS",
		"Job id    Name   User   Time Use S Queue\n7.head fit ann 00:01:00 R q\n":                        "PBS",
		"{\n  \"timestamp\":1772352000,\n  \"pbs_version\":\"22.05\"\n}\n":                               "PBS",
		"#1772352000\n\"JOB_NEW\" \"9.13\" 1772352000 7 1000 0 1 \"ann\"\n":                              "LSF",
		"JOBID   USER    STAT  QUEUE      FROM_HOST\n7 ann RUN short login\n":                            "LSF",
		"# Version: 8.1.9\nshort.q:n1:lab:ann:fit:7:sge:0:1772352000000:0:0:26:0:0:0.1\n":                "Grid Engine",
		`{"job_number":7,"task_number":0,"start_time":1772352000000000,"owner":"ann","qname":"short.q"}`: "Grid Engine",
		"==========\nqname        short.q   \nhostname     n1\n":                                         "Grid Engine",
	} {
		for _, options := range []Options{testOptions(), mapped(t, "containers", "container=id")} {
			if _, err := convert(t, options, content); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "--map") {
				t.Errorf("%q gave %v, want %s", content, err, want)
			}
		}
	}
}

func TestATableOfJobsIsNotTakenForSacct(t *testing.T) {
	const times = ",2026-03-01T00:00:00,2026-03-01T01:00:00,"
	for _, content := range []string{
		"job_id,start,end,ncpus\n7" + times + "2\n",
		"JobID,start,end,ncpus,gpu_num\n7" + times + "2,1\n",
		"JobID,start,end,ncpus,mem_gib\n7" + times + "2,1\n",
		"JobID,Start,End,NCPUS\n6" + times + "2\n7.1" + times + "2\n",
		"job_id,start_time,end_time,cpu_num,state\n7" + times + "2,COMPLETED\n",
	} {
		for _, content := range []string{content, strings.ReplaceAll(content, ",", "|")} {
			if out, err := convert(t, testOptions(), content); err == nil || !strings.Contains(err.Error(), "--map") {
				t.Errorf("%q gave %v and %s", content, err, out)
			}
			out := mustConvert(t, mapped(t, "", "container=jobid"), content)
			if jobs := strings.Count(content, "\n") - 1; strings.Count(out, `"cpu":2`) != jobs {
				t.Errorf("%q with --map gave %s", content, out)
			}
		}
	}
	if out := mustConvert(t, testOptions(), "JobID,Start,End,NCPUS\n7.0"+times+"2\n7"+times+"2\n"); strings.Count(out, `"slurm"`) != 2 {
		t.Errorf("a job and its step gave %s", out)
	}
	if out, err := convert(t, testOptions(), "nodelist,cpus,gpus\nn1,4,2\n"); err == nil || !strings.Contains(err.Error(), "--map") {
		t.Errorf("a table of nodes gave %v and %s", err, out)
	}
}

func TestANodesManifestBeginsAtTheOrigin(t *testing.T) {
	out := mustConvert(t, testOptions(), "apiVersion: v1\nkind: Node\nmetadata: {name: n1, creationTimestamp: null}\nstatus: {capacity: {cpu: 4}}\n")
	if all := decodeAll(t, out); len(all) != 1 || !all[0].Time.Equal(testOptions().Origin) || all[0].Data.Resources.String() != "cpu=4" {
		t.Errorf("got %s", out)
	}
}
