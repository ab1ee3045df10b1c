const {LookupInMacro, LookupInSpec: Look, MutateInSpec: Change, StoreSemantics} = require('couchbase');
const {assert, assertNear, contentOf, fails, lifetimeOf, scenario} = require('./session.js');

const PROFILE = {name: '민지', tags: ['a', 'b'], address: {city: '서울'}, 'a.b': 1, n: 5};

async function answers(documents, key, specs) {
  const {content} = await documents.lookupIn(key, specs);
  return content.map(({error, value}) => error?.constructor.name ?? value);
}

scenario('lookups', async ({documents}) => {
  await fails(documents.lookupIn('p', [Look.get('name')]), 'DocumentNotFoundError');
  await documents.upsert('p', PROFILE);
  const specs = [
    Look.get('address.city'), Look.get('tags[-1]'), Look.get('`a.b`'), Look.get(''), Look.count('tags'),
    Look.exists('name'), Look.exists('age'), Look.get('age'), Look.get('name[0]'), Look.count('n'), Look.get('a..b'),
    Look.get(Array(33).fill('a').join('.')),
  ];
  assert.deepEqual(await answers(documents, 'p', specs), [
    '서울', 'b', 1, PROFILE, 2, true, false, 'PathNotFoundError', 'PathMismatchError', 'PathMismatchError',
    'PathInvalidError', 'PathTooBigError',
  ]);
  await fails(documents.lookupIn('p', Array(17).fill(Look.get('n'))), 'InvalidArgumentError');
  await documents.upsert('raw', Buffer.from('{no'));
  assert.deepEqual(await answers(documents, 'raw', [Look.get('a')]), ['DocumentNotJsonError']);
});

scenario('$document', async ({documents}) => {
  const {cas} = await documents.upsert('facts', 123456789, {expiry: 1000});
  const [facts, bytes] = await answers(
      documents, 'facts', [Look.get(LookupInMacro.Document), Look.get(LookupInMacro.ValueSizeBytes)]);
  assert.equal(BigInt(facts.CAS), BigInt(`${cas}`));
  assert.deepEqual(
      [bytes, facts.flags, facts.datatype, facts.deleted, facts.value_crc32c],
      [9, 0x02000000, ['json'], false, '0xe3069283']);
  assertNear(facts.exptime - Date.now() / 1000, 1000);
  assertNear(facts.last_modified - Date.now() / 1000, 0);
  await assert.rejects(documents.mutateIn('facts', [Change.upsert('$document.flags', 1, {xattr: true})]));
});

scenario('every mutation', async ({documents}) => {
  await documents.upsert('m', PROFILE);
  const {content} = await documents.mutateIn('m', [
    Change.insert('age', 30), Change.upsert('address.city', '부산'), Change.replace('tags[0]', 'A'),
    Change.remove('`a.b`'), Change.arrayAppend('tags', ['y', 'z'], {multi: true}), Change.arrayPrepend('tags', 0),
    Change.arrayInsert('tags[2]', [1]), Change.arrayAddUnique('ids', 7, {createPath: true}),
    Change.increment('n', 10), Change.decrement('visits.today', 2, {createPath: true}),
  ]);
  assert.deepEqual(content.slice(-2).map(({value}) => value), [15, -2]);
  assert.deepEqual(await contentOf(documents, 'm'), {
    name: '민지', tags: [0, 'A', [1], 'b', 'y', 'z'], address: {city: '부산'}, n: 15, age: 30, ids: [7],
    visits: {today: -2},
  });
  await documents.mutateIn('m', [Change.replace('', {whole: true})]);
  assert.deepEqual(await contentOf(documents, 'm'), {whole: true});
  await documents.mutateIn('m', [Change.remove('')]);
  await fails(documents.get('m'), 'DocumentNotFoundError');
});

scenario('one failure undoes them all', async ({documents, memcached}) => {
  const text = '{"name":"x","tags":["a"],"huge":99999999999999999999,"top":9223372036854775807}';
  await memcached.set('f', text, {});
  const tooDeep = JSON.parse('['.repeat(1024) + ']'.repeat(1024));
  for (const [spec, className] of [
    [Change.insert('name', 1), 'PathExistsError'], [Change.arrayAddUnique('tags', 'a'), 'PathExistsError'],
    [Change.replace('age', 1), 'PathNotFoundError'], [Change.upsert('a.b', 1), 'PathNotFoundError'],
    [Change.arrayAppend('name', 1), 'PathMismatchError'], [Change.increment('name', 1), 'PathMismatchError'],
    [Change.upsert('tags[0]', 1), 'PathInvalidError'], [Change.arrayAddUnique('tags', {}), 'ValueInvalidError'],
    [Change.increment('top', 1), 'ValueInvalidError'], [Change.increment('huge', 1), 'NumberTooBigError'],
    [Change.increment('top', 0), 'DeltaInvalidError'], [Change.upsert('deep', tooDeep), 'ValueTooDeepError'],
    [Change.upsert('long', 'x'.repeat(1048500)), 'ValueTooLargeError'],
  ]) {
    await fails(documents.mutateIn('f', [Change.upsert('first', 1), spec]), className);
  }
  assert.equal(`${(await memcached.get('f')).value}`, text);
});

scenario('other bytes stay as they were', async ({documents, memcached}) => {
  const around = (value) => `{ "z" : 123456789012345678901234567890,\n "\\u0065" : ${value} , "a":1.50 }`;
  await memcached.set('bytes', around('[ ]'), {});
  await documents.mutateIn('bytes', [Change.upsert('e', 2)]);
  assert.equal(`${(await memcached.get('bytes')).value}`, around(2));
});

scenario('store semantics, CAS, expiry and locks', async ({documents}) => {
  const specs = [Change.upsert('a.b', 1)];
  await fails(documents.mutateIn('s', specs), 'DocumentNotFoundError');
  const {cas} = await documents.mutateIn('s', specs, {storeSemantics: StoreSemantics.Insert, expiry: 1000});
  await fails(documents.mutateIn('s', specs, {storeSemantics: StoreSemantics.Insert}), 'DocumentExistsError');
  await documents.mutateIn('s', specs, {cas, preserveExpiry: true});
  assertNear(await lifetimeOf(documents, 's'), 1000);
  await fails(documents.mutateIn('s', specs, {cas}), 'CasMismatchError');

  const lock = await documents.getAndLock('s', 30);
  await assert.rejects(documents.mutateIn('s', specs, {timeout: 300}));
  await documents.mutateIn('s', specs, {cas: lock.cas});
  await documents.mutateIn('s', [Change.upsert('c', 2)], {storeSemantics: StoreSemantics.Upsert});
  assert.deepEqual(await contentOf(documents, 's'), {a: {b: 1}, c: 2});
  assert.equal(await lifetimeOf(documents, 's'), undefined);
});

scenario('list, map, set and queue', async ({documents}) => {
  const list = documents.list('list');
  await list.push('b');
  await list.unshift('a');
  await list.push('c');
  await list.removeAt(1);
  assert.deepEqual([await list.getAll(), await list.getAt(1), await list.size()], [['a', 'c'], 'c', 2]);

  const map = documents.map('map');
  await map.set('도시', '서울');
  await map.set('zip', 1);
  await map.remove('zip');
  assert.deepEqual([await map.get('도시'), await map.exists('zip'), await map.keys()], ['서울', false, ['도시']]);

  const set = documents.set('set');
  assert.deepEqual([await set.add(1), await set.add(1), await set.add('1')], [true, false, true]);
  await set.remove(1);
  assert.deepEqual([await set.values(), await set.contains('1')], [['1'], true]);

  const queue = documents.queue('queue');
  await queue.push('first');
  await queue.push('second');
  assert.deepEqual([await queue.pop(), await queue.size()], ['first', 1]);
});
