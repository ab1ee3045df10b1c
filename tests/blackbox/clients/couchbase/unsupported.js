const {LookupInSpec} = require('couchbase');
const {assert, contentOf, fails, scenario} = require('./session.js');

// The timeouts are short. If the server does not refuse a request quickly, the test gets a timeout
// error instead of the expected error.
const OPTIONS = {timeouts: {kvTimeout: 2500, queryTimeout: 2500, viewTimeout: 2500, managementTimeout: 2500}};

const ATTEMPTS = {
  'a query': [({cluster}) => cluster.query('SELECT 1'), 'ServiceNotAvailableError'],
  'a view': [({bucket}) => bucket.viewQuery('design', 'view'), 'ServiceNotAvailableError'],
  'dropping the bucket': [({cluster}) => cluster.buckets().dropBucket('default'), 'InternalServerFailureError'],
  'a lookup in a replica': [
    ({documents}) => documents.lookupInAnyReplica('d', [LookupInSpec.get('a')]), 'FeatureNotAvailableError'],
  'waiting for a replica': [
    ({documents}) => documents.upsert('d', {a: 1}, {durabilityReplicateTo: 1}), 'DurabilityImpossibleError'],
};

for (const [name, [attempt, className]] of Object.entries(ATTEMPTS)) {
  scenario(name, async (session) => {
    await session.documents.upsert('d', {a: 1});
    await fails(Promise.resolve(session).then(attempt), className);
    assert.deepEqual(await contentOf(session.documents, 'd'), {a: 1});
  }, OPTIONS);
}

scenario('the one copy is any replica, and all of them', async ({documents}) => {
  await documents.upsert('d', {a: 1});
  assert.deepEqual((await documents.getAnyReplica('d')).content, {a: 1});
  assert.deepEqual((await documents.getAllReplicas('d')).map(({isReplica}) => isReplica), [false]);
});
