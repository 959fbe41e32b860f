//go:build !js

package main

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"strings"
	"testing"
)

func TestItPrintsTwoLinksAndStopsWhenAsked(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	printed, out := io.Pipe()
	done := make(chan error, 1)
	go func() {
		done <- run(ctx, "127.0.0.1:0", out)
		_ = out.Close()
	}()
	var links []string
	for lines := bufio.NewScanner(printed); len(links) < 2 && lines.Scan(); {
		if strings.Contains(lines.Text(), "/#token=") {
			links = append(links, strings.TrimSpace(lines.Text()))
		}
	}
	if len(links) != 2 || links[0] == links[1] {
		t.Fatalf("the links are %q", links)
	}

	request, err := http.NewRequestWithContext(ctx, http.MethodGet, links[1], nil)
	if err != nil {
		t.Fatal(err)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	if page, err := io.ReadAll(response.Body); err != nil || !strings.Contains(string(page), "<title>Tabletop") {
		t.Errorf("the page is %q, %v", page, err)
	}
	stop()
	if err := <-done; err != nil {
		t.Error(err)
	}
}
