<?php

function say(...$words)
{
    echo implode(' ', array_map(fn ($word) => is_bool($word) ? json_encode($word) : $word, $words)), "\n";
}

$client = new Memcached();
$client->setOption(Memcached::OPT_BINARY_PROTOCOL, getenv('PROTOCOL') === 'binary');
if (getenv('LOGIN_USER')) {
    $client->setSaslAuthData(getenv('LOGIN_USER'), getenv('LOGIN_PASSWORD'));
}
$client->addServer('127.0.0.1', (int) getenv('PORT'));

function byHand($client, $orders)
{
    $client->add('seq::user', 1000);
    say('ids', $client->increment('seq::user'), $client->increment('seq::user'));
    $client->add('user::1001', '{"name":"김민지"}');
    say('email claimed', $client->add('email::minji@example.com', '1001'));
    say('email claimed again', $client->add('email::minji@example.com', '1002'));
    $profile = $client->get('user::' . $client->get('email::minji@example.com'), null, Memcached::GET_EXTENDED);
    say('login', $profile['value']);
    say('cas', $client->cas($profile['cas'], 'user::1001', '{"name":"이민지"}'));
    say('stale cas', $client->cas($profile['cas'], 'user::1001', '{}'));
    $client->set($orders, '녹차');
    $keys = ['user::1001', $orders, 'user::1002'];
    $found = $client->getMulti($keys);
    say('multiget', ...array_map(fn ($key) => $found[$key] ?? 'missing', $keys));
    say('deleted', $client->delete('user::1001') && $client->get('user::1001') === false);
}

function byRules($client)
{
    $client->setOption(Memcached::OPT_COMPRESSION, false);
    $profile = fn ($email) => json_encode(['email' => $email, 'about' => str_repeat('.', 5000)]);
    $outcome = fn ($stored) => $stored ? true : $client->getResultMessage();

    $first = 'user::' . $client->increment('seq::user');
    $second = 'user::' . $client->increment('seq::user');
    say('signed up', $first, $outcome($client->add($first, $profile('Minji@example.com'))));
    say('taken', $outcome($client->add($second, $profile('minji@EXAMPLE.com'))));
    $found = $client->get('user-by-email::minji@example.com', null, Memcached::GET_EXTENDED);
    say('login', json_decode($found['value'])->email);
    say('changed', $outcome($client->cas($found['cas'], $first, $profile('민지@example.com'))));
    say('freed', $outcome($client->add($second, $profile('minji@example.com'))));
    say('lookup', $client->get('email::minji@example.com'));
    $cas = $client->get($second, null, Memcached::GET_EXTENDED)['cas'];
    say('taken by cas', $outcome($client->cas($cas, $second, $profile('민지@example.com'))));
}

getenv('BY_RULES') ? byRules($client) : byHand($client, getenv('ORDERS_KEY'));
