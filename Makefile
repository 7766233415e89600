# The packages in which goroutines share memory.
CONCURRENT = ./internal/cache ./internal/catalog ./internal/dispatch ./internal/index/... ./internal/redisclient ./internal/respapi ./internal/server/... ./internal/store

.PHONY: check build lint test race bench

check: lint build test race

build:
	CGO_ENABLED=0 go build -o bin/nearby ./cmd/nearby

lint:
	golangci-lint run
	go vet ./...

test:
	go test ./...

race:
	go test -race -short $(CONCURRENT)

bench:
	go run ./bench
