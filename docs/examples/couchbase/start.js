// node start.js [ADDRESS]
const couchbase = require('couchbase');

async function main(address = 'couchbase://127.0.0.1') {
  const cluster = await couchbase.connect(address, {username: 'app', password: 'secret'});
  const users = cluster.bucket('default').scope('shop').collection('users');

  await users.upsert('minji', {name: '김민지', email: 'minji@example.com'});
  const {content} = await users.get('minji');
  console.log(content.email);
  await cluster.close();
}

main(process.argv[2]);
