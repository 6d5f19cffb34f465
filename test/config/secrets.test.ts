import { couldBeSecret, isSecretVariable } from '../../src/config/secrets.ts';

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
