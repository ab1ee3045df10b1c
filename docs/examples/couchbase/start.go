// go run start.go [ADDRESS]
package main

import (
	"fmt"
	"log"
	"os"
	"time"

	"github.com/couchbase/gocb/v2"
)

type User struct {
	Name  string `json:"name"`
	Email string `json:"email"`
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func main() {
	address := "couchbase://127.0.0.1"
	if len(os.Args) > 1 {
		address = os.Args[1]
	}
	cluster, err := gocb.Connect(address, gocb.ClusterOptions{Username: "app", Password: "secret"})
	check(err)
	bucket := cluster.Bucket("default")
	check(bucket.WaitUntilReady(10*time.Second, nil))
	users := bucket.Scope("shop").Collection("users")

	_, err = users.Upsert("minji", User{Name: "김민지", Email: "minji@example.com"}, nil)
	check(err)
	result, err := users.Get("minji", nil)
	check(err)
	var user User
	check(result.Content(&user))
	fmt.Println(user.Email)
	check(cluster.Close(nil))
}
