// The Node SDK's side of test_sdks.py, which explains the modes.

const assert = require('node:assert/strict');
const {once} = require('node:events');
const couchbase = require('couchbase');

const {LookupInSpec: Look, MutateInSpec: Change} = couchbase;
const {ADDRESS, CA_FILE} = process.env;

async function fails(attempt, className) {
  const error = await Promise.resolve().then(attempt).then(() => null, (reason) => reason);
  assert.equal(error?.constructor.name, className);
}

async function contentOf(documents, key) {
  return (await documents.get(key)).content;
}

async function assertLifetime(documents, key, seconds) {
  const {expiryTime} = await documents.get(key, {withExpiry: true});
  assert.ok(Math.abs(expiryTime - Date.now() / 1000 - seconds) < 60);
}

const FEATURES = {
  async ready({bucket}) {
    const {services} = await bucket.ping({serviceTypes: [couchbase.ServiceType.KeyValue]});
    assert.ok(services.kv.some(({state}) => state === couchbase.PingState.Ok));
  },

  async documents({documents}) {
    const {cas} = await documents.insert('d', {name: '민지', age: 1});
    await fails(() => documents.insert('d', {}), 'DocumentExistsError');
    await documents.replace('d', {name: '민지', age: 2}, {cas});
    await fails(() => documents.remove('d', {cas}), 'CasMismatchError');
    assert.deepEqual((await documents.get('d', {project: ['age']})).content, {age: 2});
    await documents.remove('d');
    assert.equal((await documents.exists('d')).exists, false);
  },

  async counters({documents}) {
    const binary = documents.binary();
    await binary.increment('n', 1, {initial: 10});
    assert.equal((await binary.decrement('n', 3)).value, 7);
    await binary.append('n', '0');
    await binary.prepend('n', '1');
    assert.equal(await contentOf(documents, 'n'), 170);
  },

  async expiry({documents}) {
    await documents.upsert('e', {}, {expiry: 1000});
    await documents.upsert('e', {a: 1}, {preserveExpiry: true});
    await assertLifetime(documents, 'e', 1000);
    await documents.touch('e', 2000);
    await documents.getAndTouch('e', 3000);
    await assertLifetime(documents, 'e', 3000);
  },

  async locks({documents}) {
    await documents.upsert('l', {});
    const {cas} = await documents.getAndLock('l', 10);
    await assert.rejects(documents.upsert('l', {}, {timeout: 300}));
    await documents.unlock('l', cas);
    await documents.upsert('l', {});
  },

  async durability({documents}) {
    for (const level of ['Majority', 'MajorityAndPersistOnMaster', 'PersistToMajority']) {
      await documents.upsert('safe', level, {durabilityLevel: couchbase.DurabilityLevel[level]});
    }
    await documents.upsert('safe', 'polled', {durabilityPersistTo: 1});
    assert.equal((await documents.getAnyReplica('safe')).content, 'polled');
  },

  async subdocuments({documents}) {
    await documents.mutateIn('s', [Change.arrayAppend('a.tags', 'x'), Change.increment('n', 2)],
        {storeSemantics: couchbase.StoreSemantics.Upsert});
    await fails(() => documents.mutateIn('s', [Change.remove('n'), Change.remove('z')]), 'PathNotFoundError');
    const {content} = await documents.lookupIn('s', [Look.count('a.tags'), Look.get('n')]);
    assert.deepEqual(content.map(({value}) => value), [1, 2]);
  },

  async attributes({documents}) {
    await documents.upsert('x', {a: 1});
    await documents.mutateIn('x', [
      Change.upsert('audit.by', 'lily', {xattr: true, createPath: true}),
      Change.upsert('audit.cas', couchbase.MutateInMacro.Cas)]);
    await documents.upsert('x', {a: 2});
    const {content: [{value}]} = await documents.lookupIn('x', [Look.get('audit', {xattr: true})]);
    assert.equal(value.by, 'lily');
    assert.match(value.cas, /^0x[0-9a-f]{16}$/);
    assert.deepEqual(await contentOf(documents, 'x'), {a: 2});
  },

  async collections({bucket, documents}) {
    const manager = bucket.collections();
    await manager.createScope('made');
    await fails(() => manager.createScope('made'), 'ScopeExistsError');
    await manager.createCollection('brief', 'made', {maxExpiry: 500});
    await fails(() => manager.createCollection('brief', 'made'), 'CollectionExistsError');
    const brief = bucket.scope('made').collection('brief');
    await brief.upsert('own', {});
    await assertLifetime(brief, 'own', 500);
    assert.equal((await documents.exists('own')).exists, false);

    await manager.updateCollection('brief', 'made', {maxExpiry: 900});
    const scope = (await manager.getAllScopes()).find(({name}) => name === 'made');
    assert.deepEqual(scope.collections.map(({name, maxExpiry}) => [name, maxExpiry]), [['brief', 900]]);
    await manager.dropCollection('brief', 'made');
    await fails(() => manager.dropCollection('brief', 'made'), 'CollectionNotFoundError');
    await manager.createCollection('brief', 'made');
    await fails(() => brief.get('own'), 'DocumentNotFoundError');
    await manager.dropScope('made');
    await fails(() => manager.dropScope('made'), 'ScopeNotFoundError');
  },

  async scans({documents}) {
    const keys = Array.from({length: 120}, (_, number) => `scan::${100 + number}`);
    await Promise.all(keys.map((key) => documents.upsert(key, {key})));
    const found = await documents.scan(new couchbase.PrefixScan('scan::'));
    assert.deepEqual(found.map(({content}) => content.key), keys);
    const range = new couchbase.RangeScan(new couchbase.ScanTerm(keys[3]), new couchbase.ScanTerm(keys[6], true));
    assert.deepEqual((await documents.scan(range, {idsOnly: true})).map(({id}) => id), keys.slice(3, 6));
    assert.equal((await documents.scan(new couchbase.SamplingScan(7))).length, 7);
    assert.deepEqual(await documents.scan(new couchbase.PrefixScan('nothing')), []);
  },

  async transactions({cluster, documents}) {
    await documents.upsert('changed', {n: 1});
    await documents.upsert('removed', {n: 1});
    const change = async (attempt) => {
      await attempt.insert(documents, 'added', {n: 1});
      await attempt.replace(await attempt.get(documents, 'changed'), {n: 2});
      await attempt.remove(await attempt.get(documents, 'removed'));
    };
    const assertUnchanged = async () => {
      assert.equal((await documents.exists('added')).exists, false);
      assert.deepEqual(await contentOf(documents, 'changed'), {n: 1});
      assert.deepEqual(await contentOf(documents, 'removed'), {n: 1});
    };
    await fails(() => cluster.transactions().run(async (attempt) => {
      await change(attempt);
      throw new Error('roll back');
    }), 'TransactionFailedError');
    await assertUnchanged();

    const {unstagingComplete} = await cluster.transactions().run(async (attempt) => {
      await change(attempt);
      await assertUnchanged();
    });
    assert.ok(unstagingComplete);
    assert.deepEqual([await contentOf(documents, 'added'), await contentOf(documents, 'changed')], [{n: 1}, {n: 2}]);
    assert.equal((await documents.exists('removed')).exists, false);
  },

  async rules({cluster, users}) {
    await users.insert('lily', {email: 'Lily@x'});
    await fails(() => users.insert('copy', {email: 'lily@x'}), 'DocumentExistsError');
    assert.equal(await contentOf(users, 'email::lily@x'), 'lily');
    await fails(() => cluster.transactions().run(async (attempt) => {
      await attempt.insert(users, 'mina', {email: 'mina@x'});
      await attempt.insert(users, 'copy', {email: 'lily@x'});
    }), 'TransactionFailedError');
    assert.equal((await users.exists('mina')).exists, false);

    await cluster.transactions().run(async (attempt) => {
      await attempt.insert(users, 'mina', {email: 'mina@x'});
      await attempt.replace(await attempt.get(users, 'lily'), {email: 'new@x'});
      await fails(() => users.get('email::mina@x'), 'DocumentNotFoundError');
      await fails(() => users.insert('copy', {email: 'new@x'}), 'DocumentExistsError');
    });
    assert.deepEqual([await contentOf(users, 'email::mina@x'), await contentOf(users, 'email::new@x')], ['mina', 'lily']);
  },

  async services({cluster}) {
    await fails(() => cluster.query('SELECT 1'), 'ServiceNotAvailableError');
    await fails(() => cluster.searchQuery('index', couchbase.SearchQuery.matchAll()), 'ServiceNotAvailableError');
    await fails(() => cluster.analyticsQuery('SELECT 1'), 'ServiceNotAvailableError');
  },
};

async function transfer({cluster, documents}) {
  let sum = 0;
  await cluster.transactions().run(async (attempt) => {
    const from = await attempt.get(documents, 'from');
    const to = await attempt.get(documents, 'to');
    sum = from.content.balance + to.content.balance;
    await attempt.replace(from, {balance: from.content.balance - 1});
    await attempt.replace(to, {balance: to.content.balance + 1});
  });
  console.log('sum', sum);
}

async function main(mode) {
  const brief = mode === 'transfer' ? {timeout: 2000, cleanupConfig: {cleanupWindow: 2000}} : {};
  const cluster = await couchbase.connect(
      ADDRESS, {username: 'app', password: 'secret', security: {trustStorePath: CA_FILE}, transactions: brief});
  const bucket = cluster.bucket('default');
  const [documents, users] = ['things', 'users'].map((name) => bucket.scope('shop').collection(name));
  const session = {cluster, bucket, documents, users};
  await documents.exists('opens the bucket');
  console.log('connected');

  if (mode === 'abandon') {
    await cluster.transactions().run(async (attempt) => {
      await attempt.insert(users, 'Node', {email: 'Node'});
      console.log('staged');
      await once(process.stdin.resume(), 'end');
    });
  }

  let hasInput = true;
  const end = once(process.stdin.resume(), 'end').then(() => { hasInput = false; });
  while (mode === 'transfer' && hasInput) {
    await transfer(session).catch((error) => console.error(error.constructor.name));
  }
  await end;
  for (const [name, feature] of mode === 'features' ? Object.entries(FEATURES) : []) {
    await feature(session);
    console.log('passed', name);
  }
  await cluster.close();
}

main(process.argv[2]).catch((error) => {
  console.error(error);
  process.exit(1);
});
