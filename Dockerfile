FROM golang:1.26.8 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -o /allocledger ./cmd/allocledger

# The image is for your own Kafka and PostgreSQL. Alpine brings CA certificates, and wget for the health check.
FROM alpine:3.22.1
RUN apk add --no-cache tzdata
COPY --from=build /allocledger /usr/local/bin/allocledger
USER 65532:65532
EXPOSE 8420
HEALTHCHECK --interval=10s --timeout=5s --start-period=60s \
  CMD ["wget", "-q", "-O", "/dev/null", "http://127.0.0.1:8420/readyz"]
ENTRYPOINT ["allocledger"]
