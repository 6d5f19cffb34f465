import { createProject } from '../../support/project.ts';

/** Runs a stand-in for an agent, which only prints what it was given. */
async function runAs(agent, script, env, home = {}) {
  const project = createProject({}, { env });
  for (const [path, text] of Object.entries(home)) project.write(`../home/${path}`, text);
  return project.run(['run', '--yes', '--agent', agent, '--', 'sh', '-c', script]);
}

const AWS = { AWS_ACCESS_KEY_ID: 'dummy-id', AWS_SECRET_ACCESS_KEY: 'dummy', AWS_REGION: 'eu-west-1' };

test("claude is granted Bedrock's host and keys only when it is set to use them", async () => {
  const script = 'echo "key=$AWS_SECRET_ACCESS_KEY."';
  const granted = await runAs('claude', script, { ...AWS, CLAUDE_CODE_USE_BEDROCK: '1' });
  expect(granted.stderr).toContain('bedrock-runtime.eu-west-1.amazonaws.com');
  expect(granted.stdout).toContain('key=dummy.');
  expect((await runAs('claude', script, AWS)).stdout).toContain('key=.');
});

test('its own settings may choose Bedrock, and a profile brings ~/.aws', async () => {
  const home = {
    '.claude/settings.json': '{"env": {"CLAUDE_CODE_USE_BEDROCK": "1"}}',
    '.aws/credentials': 'a profile',
  };
  expect((await runAs('claude', 'cat ~/.aws/credentials', {}, home)).stdout).toContain('a profile');
});

test("gemini is granted Vertex's host and the application default credentials", async () => {
  const path = '.config/gcloud/application_default_credentials.json';
  const env = { GOOGLE_GENAI_USE_VERTEXAI: 'true', GOOGLE_CLOUD_LOCATION: 'europe-west4' };
  const { stdout, stderr } = await runAs('gemini', `cat ~/${path}`, env, { [path]: 'dummy credentials' });
  expect(stderr).toContain('europe-west4-aiplatform.googleapis.com');
  expect(stdout).toContain('dummy credentials');
});
