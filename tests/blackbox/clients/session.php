<?php

ini_set('session.save_handler', 'memcached');
ini_set('session.save_path', '127.0.0.1:' . getenv('PORT'));
ini_set('memcached.sess_binary_protocol', getenv('PROTOCOL') === 'binary' ? '1' : '0');
if (getenv('LOGIN_USER')) {
    ini_set('memcached.sess_sasl_username', getenv('LOGIN_USER'));
    ini_set('memcached.sess_sasl_password', getenv('LOGIN_PASSWORD'));
}

session_id('minji');
session_start();
$_SESSION['visits'] = ($_SESSION['visits'] ?? 0) + 1;
session_write_close();
echo $_SESSION['visits'], "\n";
