import { couldBeSecret, isSecretVariable, secretsInFile, tokensIn } from '../../src/config/secrets.ts';

test.each([
  ['SSHPASS', 'hunter2'],
  ['PGPASSWORD', 'hunter2'],
  ['JDBC_URL', 'jdbc:postgresql://db/shop?user=shop&password=hunter2'],
  ['JDBC_URL', 'jdbc:oracle:thin:shop/hunter2@db:1521:shop'],
  ['STORAGE', 'DefaultEndpointsProtocol=https;AccountName=shop;AccountKey=aHVudGVyMg==;EndpointSuffix=example.test'],
  ['ODBC', 'Server=db;Uid=shop;Pwd=hunter2'],
  ['DOCKER_AUTH_CONFIG', '{"auths":{"example.test":{"auth":"aHVudGVyMg=="}}}'],
  ['REGISTRIES', '{"auths":{"example.test":{"auth":"aHVudGVyMg=="}}}'],
  ['DATABASE_URL', 'postgres://shop:hunter2@db/shop'],
  ['SENTRY_DSN', 'https://0123456789abcdef0123456789abcdef@example.test/1'],
  ['OTEL_EXPORTER_OTLP_HEADERS', 'Authorization=Basic aHVudGVyMg=='],
  ['MAVEN_OPTS', '-Xmx1g -Dhttp.proxyPassword=hunter2'],
])('%s=%s is a secret', (name, value) => {
  expect(isSecretVariable(name, value)).toBe(true);
});

test.each([
  ['PWD', '/home/me/tokens'],
  ['OLDPWD', '/home/me'],
  ['DATABASE_URL', 'postgres://shop@localhost:5432/shop'],
  ['JAVA_OPTS', '-Xmx1g -Dfile.encoding=UTF-8'],
  ['TOKENIZERS_PARALLELISM', 'false'],
  ['GIT_AUTHOR_EMAIL', 'me@example.test'],
])('%s=%s is not a secret', (name, value) => {
  expect(isSecretVariable(name, value)).toBe(false);
});

test('any value in a hidden file could be a secret, unless it is plainly a setting', () => {
  const settings = ['3000', 'true', 'development', 'us-east-1', 'http://localhost:3000/api/v1', '30s', 'My Shop', ''];
  expect(settings.filter((value) => couldBeSecret('SETTING', value))).toEqual([]);
  const secrets = ['hunter2', 'xKqPzLmWnRtY', '4929123456781234', 'https://example.test/hook/a1B2c3'];
  expect(secrets.filter((value) => !couldBeSecret('SETTING', value))).toEqual([]);
  expect(couldBeSecret('DB_PASSWORD', 'postgres')).toBe(true);
});

const random = (length) => 'a1B2c3D4eF5'.repeat(20).slice(0, length);

test.each([
  `ghp_${random(36)}`,
  `npm_${random(36)}`,
  `AKIA${random(16).toUpperCase()}`,
  `xoxb-1-${random(12)}-${random(24)}`,
  `sk-ant-api03-${random(93)}AA`,
  `sk_live_${random(24)}`,
  `AIza${random(35)}`,
  `eyJ${random(17)}.eyJ${random(30)}.${random(43)}`,
])('the token %s is found by its form', (token) => {
  expect(tokensIn(`{"log":"sent\\n${token}"} at https://example.test/?key=${token}&a=1`)).toEqual([token, token]);
  expect(isSecretVariable('ANYTHING', token)).toBe(true);
});

test('the lines of a private key are found in a diff, but code that names its header holds none', () => {
  const header = ['-----BEGIN RSA', 'PRIVATE KEY-----'].join(' ');
  expect(tokensIn(`+${header}\n+${random(64)}\n+${random(20)}==\n`)).toEqual([random(64), `${random(20)}==`]);
  expect(tokensIn(`if (text.startsWith('${header}')) parsePKCS1v15PrivateKey(text)`)).toEqual([]);
});

test('a very long word is no trouble', () => {
  expect(tokensIn(`https://${'a1B+'.repeat(4_000_000)}`)).toEqual([]);
});

test('a hidden file gives its secrets in any format, and none of its plain settings', () => {
  const text = [
    'MODEL=claude-3-5-sonnet-20241022',
    'TOKEN_URL=https://auth.example.test/oauth/token',
    'GOOGLE_APPLICATION_CREDENTIALS=./keys/gcp.json',
    'DATABASE_URL=postgres://shop:first-pass1@db/shop',
    '  api-key: second secret # a comment',
    '{"a":{"clientSecret":"third-secret"}}',
    '<password>fourth-secret</password>',
    random(32),
  ].join('\n');
  const values = new Set(secretsInFile(text).map(({ value }) => value));
  expect([...values]).toEqual(['first-pass1', 'second secret', 'third-secret', 'fourth-secret', random(32)]);
});
