// The Go SDK's side of test_sdks.py, which explains the modes.
package main

import (
	"crypto/x509"
	"fmt"
	"io"
	"os"
	"sync/atomic"
	"time"

	"github.com/couchbase/gocb/v2"
)

var (
	cluster       *gocb.Cluster
	bucket        *gocb.Bucket
	things, users *gocb.Collection
)

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func connect(transfers bool) {
	options := gocb.ClusterOptions{Username: "app", Password: "secret"}
	if authority := os.Getenv("CA_FILE"); authority != "" {
		options.SecurityConfig.TLSRootCAs = x509.NewCertPool()
		options.SecurityConfig.TLSRootCAs.AppendCertsFromPEM(must(os.ReadFile(authority)))
	}
	if transfers {
		options.TransactionsConfig.Timeout = 2 * time.Second
		options.TransactionsConfig.CleanupConfig.CleanupWindow = 2 * time.Second
	}
	cluster = must(gocb.Connect(os.Getenv("ADDRESS"), options))
	check(cluster.WaitUntilReady(30*time.Second, nil))
	bucket = cluster.Bucket("default")
	check(bucket.WaitUntilReady(30*time.Second, nil))
	things, users = bucket.Scope("shop").Collection("things"), bucket.Scope("shop").Collection("users")
	must(things.Exists("opens the bucket", nil))
}

func transfer() error {
	sum := 0
	_, err := cluster.Transactions().Run(func(attempt *gocb.TransactionAttemptContext) error {
		sum = 0
		for _, key := range []string{"from", "to"} {
			account, err := attempt.Get(things, key)
			if err != nil {
				return err
			}
			var content map[string]int
			check(account.Content(&content))
			sum += content["balance"]
			content["balance"] += map[string]int{"from": -1, "to": 1}[key]
			if _, err = attempt.Replace(account, content); err != nil {
				return err
			}
		}
		return nil
	}, nil)
	if err == nil {
		fmt.Println("sum", sum)
	}
	return err
}

func main() {
	transfers := os.Args[1] == "transfer"
	connect(transfers)
	fmt.Println("connected")

	if os.Args[1] == "abandon" {
		must(cluster.Transactions().Run(func(attempt *gocb.TransactionAttemptContext) error {
			must(attempt.Insert(users, "Go", object{"email": "Go"}))
			fmt.Println("staged")
			return errorOf(io.ReadAll(os.Stdin))
		}, nil))
	} else if transfers {
		var inputHasEnded atomic.Bool
		go func() {
			must(io.ReadAll(os.Stdin))
			inputHasEnded.Store(true)
		}()
		for !inputHasEnded.Load() {
			if err := transfer(); err != nil {
				fmt.Fprintf(os.Stderr, "%T\n", err)
			}
		}
	} else {
		must(io.ReadAll(os.Stdin))
		runFeatures()
	}
	check(cluster.Close(nil))
}
