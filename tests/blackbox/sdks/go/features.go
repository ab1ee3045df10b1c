// One function for each row of the table in docs/couchbase.md.
package main

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"time"

	"github.com/couchbase/gocb/v2"
	"github.com/couchbase/gocb/v2/search"
)

type object = map[string]any

func runFeatures() {
	for _, feature := range []struct {
		name string
		run  func()
	}{
		{"ready", ready}, {"documents", documents}, {"counters", counters}, {"expiry", expiry},
		{"locks", locks}, {"durability", durability}, {"subdocuments", subdocuments},
		{"attributes", attributes}, {"collections", collections}, {"scans", scans},
		{"transactions", transactions}, {"rules", rules}, {"services", services},
	} {
		feature.run()
		fmt.Println("passed", feature.name)
	}
}

func equal(actual, expected any) {
	if !reflect.DeepEqual(actual, expected) {
		panic(fmt.Sprintf("got %#v, expected %#v", actual, expected))
	}
}

func errorOf[T any](_ T, err error) error {
	return err
}

func fails(err, expected error) {
	if !errors.Is(err, expected) {
		panic(fmt.Sprintf("got %v, expected %v", err, expected))
	}
}

func contentOf(collection *gocb.Collection, key string) (content any) {
	check(must(collection.Get(key, nil)).Content(&content))
	return content
}

func exists(collection *gocb.Collection, key string) bool {
	return must(collection.Exists(key, nil)).Exists()
}

func assertLifetime(collection *gocb.Collection, key string, seconds time.Duration) {
	expiry := must(collection.Get(key, &gocb.GetOptions{WithExpiry: true})).ExpiryTime()
	equal((time.Until(expiry)-seconds*time.Second).Abs() < time.Minute, true)
}

func ready() {
	equal(len(must(bucket.Ping(nil)).Services[gocb.ServiceTypeKeyValue]) != 0, true)
	equal(must(cluster.Buckets().GetBucket("default", nil)).Name, "default")
}

func documents() {
	cas := must(things.Insert("d", object{"name": "민지", "age": 1}, nil)).Cas()
	fails(errorOf(things.Insert("d", object{}, nil)), gocb.ErrDocumentExists)
	must(things.Replace("d", object{"name": "민지", "age": 2}, &gocb.ReplaceOptions{Cas: cas}))
	fails(errorOf(things.Remove("d", &gocb.RemoveOptions{Cas: cas})), gocb.ErrCasMismatch)
	var part object
	check(must(things.Get("d", &gocb.GetOptions{Project: []string{"age"}})).Content(&part))
	equal(part, object{"age": 2.0})
	must(things.Remove("d", nil))
	equal(exists(things, "d"), false)
}

func counters() {
	binary := things.Binary()
	must(binary.Increment("n", &gocb.IncrementOptions{Initial: 10, Delta: 1}))
	equal(must(binary.Decrement("n", &gocb.DecrementOptions{Delta: 3})).Content(), uint64(7))
	must(binary.Append("n", []byte("0"), nil))
	must(binary.Prepend("n", []byte("1"), nil))
	equal(contentOf(things, "n"), 170.0)
}

func expiry() {
	must(things.Upsert("e", object{}, &gocb.UpsertOptions{Expiry: 1000 * time.Second}))
	must(things.Upsert("e", object{"a": 1}, &gocb.UpsertOptions{PreserveExpiry: true}))
	assertLifetime(things, "e", 1000)
	must(things.Touch("e", 2000*time.Second, nil))
	must(things.GetAndTouch("e", 3000*time.Second, nil))
	assertLifetime(things, "e", 3000)
}

func locks() {
	must(things.Upsert("l", 1, nil))
	cas := must(things.GetAndLock("l", 10*time.Second, nil)).Cas()
	fails(errorOf(things.Upsert("l", 2, &gocb.UpsertOptions{Timeout: 300 * time.Millisecond})), gocb.ErrTimeout)
	check(things.Unlock("l", cas, nil))
	must(things.Upsert("l", 3, nil))
}

func durability() {
	for _, level := range []gocb.DurabilityLevel{
		gocb.DurabilityLevelMajority, gocb.DurabilityLevelMajorityAndPersistOnMaster,
		gocb.DurabilityLevelPersistToMajority,
	} {
		must(things.Upsert("safe", level, &gocb.UpsertOptions{DurabilityLevel: level}))
	}
	must(things.Upsert("safe", "polled", &gocb.UpsertOptions{PersistTo: 1}))
	var content string
	check(must(things.GetAnyReplica("safe", nil)).Content(&content))
	equal(content, "polled")
}

func subdocuments() {
	must(things.MutateIn("s", []gocb.MutateInSpec{gocb.ArrayAppendSpec("a.tags", "x", nil), gocb.IncrementSpec("n", 2, nil)},
		&gocb.MutateInOptions{StoreSemantic: gocb.StoreSemanticsUpsert}))
	removals := []gocb.MutateInSpec{gocb.RemoveSpec("n", nil), gocb.RemoveSpec("z", nil)}
	fails(errorOf(things.MutateIn("s", removals, nil)), gocb.ErrPathNotFound)
	found := must(things.LookupIn("s", []gocb.LookupInSpec{gocb.CountSpec("a.tags", nil), gocb.GetSpec("n", nil)}, nil))
	var numbers [2]int
	check(errors.Join(found.ContentAt(0, &numbers[0]), found.ContentAt(1, &numbers[1])))
	equal(numbers, [2]int{1, 2})
}

func attributes() {
	must(things.Upsert("x", object{"a": 1}, nil))
	attribute := &gocb.UpsertSpecOptions{IsXattr: true, CreatePath: true}
	must(things.MutateIn("x", []gocb.MutateInSpec{
		gocb.UpsertSpec("audit.by", "lily", attribute), gocb.UpsertSpec("audit.cas", gocb.MutationMacroCAS, attribute),
	}, nil))
	must(things.Upsert("x", object{"a": 2}, nil))
	var audit map[string]string
	lookup := []gocb.LookupInSpec{gocb.GetSpec("audit", &gocb.GetSpecOptions{IsXattr: true})}
	check(must(things.LookupIn("x", lookup, nil)).ContentAt(0, &audit))
	equal(audit["by"], "lily")
	equal(must(regexp.MatchString("^0x[0-9a-f]{16}$", audit["cas"])), true)
	equal(contentOf(things, "x"), object{"a": 2.0})
}

func collections() {
	manager := bucket.CollectionsV2()
	check(manager.CreateScope("made", nil))
	fails(manager.CreateScope("made", nil), gocb.ErrScopeExists)
	check(manager.CreateCollection("made", "brief", &gocb.CreateCollectionSettings{MaxExpiry: 500 * time.Second}, nil))
	fails(manager.CreateCollection("made", "brief", nil, nil), gocb.ErrCollectionExists)
	brief := bucket.Scope("made").Collection("brief")
	must(brief.Upsert("own", object{}, nil))
	assertLifetime(brief, "own", 500)
	equal(exists(things, "own"), false)

	check(manager.UpdateCollection("made", "brief", gocb.UpdateCollectionSettings{MaxExpiry: 900 * time.Second}, nil))
	scopes := must(manager.GetAllScopes(nil))
	equal(scopes[len(scopes)-1].Collections[0].MaxExpiry, 900*time.Second)
	check(manager.DropCollection("made", "brief", nil))
	fails(manager.DropCollection("made", "brief", nil), gocb.ErrCollectionNotFound)
	check(manager.CreateCollection("made", "brief", nil, nil))
	fails(errorOf(brief.Get("own", nil)), gocb.ErrDocumentNotFound)
	check(manager.DropScope("made", nil))
	fails(manager.DropScope("made", nil), gocb.ErrScopeNotFound)
}

func scan(kind gocb.ScanType, idsOnly bool) (keys []string) {
	result := must(things.Scan(kind, &gocb.ScanOptions{IDsOnly: idsOnly}))
	for item := result.Next(); item != nil; item = result.Next() {
		content := map[string]string{"key": item.ID()}
		if !idsOnly {
			check(item.Content(&content))
		}
		keys = append(keys, content["key"])
	}
	check(result.Err())
	return keys
}

func scans() {
	var keys []string
	for number := 100; number < 220; number++ {
		key := fmt.Sprint("scan::", number)
		must(things.Upsert(key, object{"key": key}, nil))
		keys = append(keys, key)
	}
	equal(scan(gocb.NewRangeScanForPrefix("scan::"), false), keys)
	part := gocb.RangeScan{From: &gocb.ScanTerm{Term: keys[3]}, To: &gocb.ScanTerm{Term: keys[6], Exclusive: true}}
	equal(scan(part, true), keys[3:6])
	equal(len(scan(gocb.SamplingScan{Limit: 7}, true)), 7)
	equal(len(scan(gocb.NewRangeScanForPrefix("nothing"), true)), 0)
}

func assertUnchanged() {
	equal(exists(things, "added"), false)
	equal([]any{contentOf(things, "changed"), contentOf(things, "removed")}, []any{1.0, 1.0})
}

func change(attempt *gocb.TransactionAttemptContext) error {
	must(attempt.Insert(things, "added", 1))
	must(attempt.Replace(must(attempt.Get(things, "changed")), 2))
	check(attempt.Remove(must(attempt.Get(things, "removed"))))
	assertUnchanged()
	return nil
}

func assertTransactionFails(logic gocb.AttemptFunc) {
	var failure *gocb.TransactionFailedError
	equal(errors.As(errorOf(cluster.Transactions().Run(logic, nil)), &failure), true)
}

func transactions() {
	must(things.Upsert("changed", 1, nil))
	must(things.Upsert("removed", 1, nil))
	assertTransactionFails(func(attempt *gocb.TransactionAttemptContext) error {
		check(change(attempt))
		return errors.New("roll back")
	})
	assertUnchanged()
	equal(must(cluster.Transactions().Run(change, nil)).UnstagingComplete, true)
	equal([]any{contentOf(things, "added"), contentOf(things, "changed")}, []any{1.0, 2.0})
	equal(exists(things, "removed"), false)
}

func rules() {
	must(users.Insert("lily", object{"email": "Lily@x"}, nil))
	fails(errorOf(users.Insert("copy", object{"email": "lily@x"}, nil)), gocb.ErrDocumentExists)
	equal(contentOf(users, "email::lily@x"), "lily")
	assertTransactionFails(func(attempt *gocb.TransactionAttemptContext) error {
		must(attempt.Insert(users, "mina", object{"email": "mina@x"}))
		return errorOf(attempt.Insert(users, "copy", object{"email": "lily@x"}))
	})
	equal(exists(users, "mina"), false)

	must(cluster.Transactions().Run(func(attempt *gocb.TransactionAttemptContext) error {
		must(attempt.Insert(users, "mina", object{"email": "mina@x"}))
		must(attempt.Replace(must(attempt.Get(users, "lily")), object{"email": "new@x"}))
		equal(exists(users, "email::mina@x"), false)
		fails(errorOf(users.Insert("copy", object{"email": "new@x"}, nil)), gocb.ErrDocumentExists)
		return nil
	}, nil))
	equal([]any{contentOf(users, "email::mina@x"), contentOf(users, "email::new@x")}, []any{"mina", "lily"})
}

func services() {
	fails(errorOf(cluster.Query("SELECT 1", nil)), gocb.ErrServiceNotAvailable)
	fails(errorOf(cluster.SearchQuery("index", search.NewMatchAllQuery(), nil)), gocb.ErrServiceNotAvailable)
	fails(errorOf(cluster.AnalyticsQuery("SELECT 1", nil)), gocb.ErrServiceNotAvailable)
}
