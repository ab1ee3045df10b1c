// Writes and reads back numbered documents until its input ends. It prints each number that it has
// written. An operation may fail while the leader changes, but no acknowledged write may be lost.

const {DurabilityLevel} = require('couchbase');
const {assert, connect, contentOf} = require('./session.js');

async function main() {
  let hasInput = true;
  process.stdin.on('end', () => { hasInput = false; }).resume();
  const cluster = await connect();
  const documents = cluster.bucket('default').defaultCollection();
  const levels = [DurabilityLevel.None, DurabilityLevel.Majority, DurabilityLevel.PersistToMajority];
  const written = [];
  for (let number = 0; hasInput; number++) {
    try {
      await documents.upsert(`sdk::${number}`, number, {durabilityLevel: levels[number % 3], timeout: 2000});
      written.push(number);
      console.log(number);
    } catch (error) {
      console.error(error.constructor.name);
    }
    await new Promise((resolve) => setTimeout(resolve, 10));
  }
  for (const number of written) {
    assert.equal(await contentOf(documents, `sdk::${number}`), number);
  }
  await cluster.close();
}

main().catch((error) => {
  console.error(error);
  process.exit(1);
});
