package executor_test

import (
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"keyusher/executor"
	"keyusher/executor/internal/act"
	"keyusher/scrub"
	"keyusher/testpages/flows"
)

func TestPasswordAtTheEndOfAnUploadIsAGuess(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	a := loggedIn(t, flows.Plain(flows.Pages{"/attach": flows.HTML(say + filePicker)}), func(job *executor.Job) { job.UploadDir = folder })
	if err := os.WriteFile(filepath.Join(folder, "list.txt"), append(make([]byte, 6<<20), a.run.Password...), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := a.do(goTo("/attach")).try(on(act.Upload, "Receipt", "list.txt")); !errors.Is(err, scrub.ErrGuess) {
		t.Errorf("got %v, want the end of the session", err)
	}
}

// BenchmarkLargeFiles reports how far the heap grows while 90 MiB go each way.
func BenchmarkLargeFiles(b *testing.B) {
	const size = 90 << 20
	noise := func() io.Reader { return io.LimitReader(rand.NewChaCha8([32]byte{}), size) }
	folder := b.TempDir()
	file, err := os.Create(filepath.Join(folder, "large.bin"))
	if err == nil {
		_, err = io.Copy(file, noise())
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		b.Fatal(err)
	}
	run, err := network.Start(flows.Plain(flows.Pages{
		"/attach": flows.HTML(`<label>Receipt <input type="file"></label>`),
		"/large": func(v *flows.Visit) {
			v.Writer.Header().Set("Content-Disposition", `attachment; filename="saved.bin"`)
			_, _ = io.Copy(v.Writer, noise())
		},
	}))
	if err != nil {
		b.Fatal(err)
	}
	defer run.Close()
	job := run.Job()
	job.UploadDir, job.DownloadDir = folder, folder
	for name, steps := range map[string][]action{
		"upload":   {goTo("/attach"), on(act.Upload, "Receipt", "large.bin")},
		"download": {goTo("/large"), just(act.Wait)},
	} {
		b.Run(name, func(b *testing.B) {
			grown := watchHeap()
			for b.Loop() {
				play(b, job, steps)
			}
			b.ReportMetric(grown(), "peak-MiB")
		})
	}
	if info, err := os.Stat(filepath.Join(folder, "saved.bin")); err != nil || info.Size() != size {
		b.Errorf("the download is not whole: %v", err)
	}
}

func play(b *testing.B, job executor.Job, steps []action) {
	session, err := pool.Open(b.Context(), job)
	if err != nil {
		b.Fatal(err)
	}
	defer session.Close()
	_, err = session.Login(b.Context(), scrub.Options{})
	for _, step := range steps {
		if step.Timeout = hung; err == nil {
			_, err = session.Do(b.Context(), step)
		}
	}
	if err != nil {
		b.Fatal(err)
	}
}

// watchHeap samples the heap until its result is called, which returns the growth in MiB.
func watchHeap() (grown func() float64) {
	inUse := func() uint64 {
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		return stats.HeapInuse
	}
	runtime.GC()
	start, result := inUse(), make(chan uint64)
	go func() {
		for peak := start; ; peak = max(peak, inUse()) {
			select {
			case result <- peak:
				return
			case <-time.After(5 * time.Millisecond):
			}
		}
	}()
	return func() float64 { return float64(<-result-start) / (1 << 20) }
}
