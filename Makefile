# The packages in which goroutines share memory.
CONCURRENT = ./internal/cache ./internal/catalog ./internal/dispatch ./internal/index/... ./internal/pace ./internal/redisclient ./internal/respapi ./internal/server/... ./internal/store

SYSTEMS = linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64

.PHONY: check build lint test race bench dist

check: lint build test race

build:
	CGO_ENABLED=0 go build -trimpath -o bin/nearby ./cmd/nearby

lint:
	golangci-lint run
	go vet ./...

test:
	go test ./...

race:
	go test -race -short $(CONCURRENT)

bench:
	go run ./bench

dist:
	deploy/dist.sh $(SYSTEMS)
