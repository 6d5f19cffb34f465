// What an agent needs beyond its usual grant when the user has pointed it at Amazon Bedrock or Google Vertex.
import { environment } from '../../../config/environment.ts';
import { CLOUD_SWITCHES } from '../../../config/known-agents.ts';
import { expandPath } from '../../../config/outside-agents.ts';
import { PROVIDERS } from '../../../models/hosted/providers.ts';
import type { Grant } from '../../../sandbox/options.ts';

type Needs = Pick<Grant, 'hosts' | 'passEnv' | 'paths'>;
type Lookup = (variable: string) => string | undefined;

const AWS_KEYS = ['AWS_BEARER_TOKEN_BEDROCK', 'AWS_ACCESS_KEY_ID', 'AWS_SECRET_ACCESS_KEY', 'AWS_SESSION_TOKEN'];

function bedrock(lookUp: Lookup): Needs {
  const region = regionOf(lookUp, ['AWS_REGION', 'AWS_DEFAULT_REGION'], 'us-east-1');
  // A profile may have to assume a role, or to renew a single sign-on.
  const usesProfile = !AWS_KEYS.some(lookUp);
  const services = ['bedrock-runtime', 'bedrock', ...(usesProfile ? ['sts', 'portal.sso', 'oidc'] : [])];
  return {
    hosts: services.map((service) => `${service}.${region}.amazonaws.com`),
    passEnv: AWS_KEYS,
    paths: usesProfile ? [expandPath('~/.aws')] : [],
  };
}

function vertex(lookUp: Lookup): Needs {
  const region = regionOf(lookUp, ['CLOUD_ML_REGION', 'GOOGLE_CLOUD_LOCATION'], 'global');
  const addresses = [region, 'global'].flatMap((one) => PROVIDERS.vertex.regions?.url(one) ?? []);
  return {
    hosts: [...addresses.map((address) => new URL(address).host), 'oauth2.googleapis.com'],
    passEnv: ['GOOGLE_APPLICATION_CREDENTIALS'],
    paths: [
      expandPath(lookUp('GOOGLE_APPLICATION_CREDENTIALS') ?? '~/.config/gcloud/application_default_credentials.json'),
    ],
  };
}

function regionOf(lookUp: Lookup, variables: readonly string[], usual: string): string {
  return variables.map(lookUp).find((value) => value && /^[a-z0-9-]+$/.test(value)) ?? usual;
}

/** `settings` is the text of the agent's own settings, which may set its variables too. */
export function cloudNeeds(agent: string, settings: string): Needs[] {
  const lookUp: Lookup = (name) =>
    environment()[name] || new RegExp(`\\b${name}["']?\\s*[:=]\\s*["']?([^\\s"',}]+)`).exec(settings)?.[1];
  return Object.entries(CLOUD_SWITCHES[agent] ?? {})
    .filter(([variable]) => /^(1|true)$/i.test(lookUp(variable) ?? ''))
    .map(([, cloud]) => ({ bedrock, vertex })[cloud](lookUp));
}
