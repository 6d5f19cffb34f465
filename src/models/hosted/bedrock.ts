import { AnthropicBedrock } from '@anthropic-ai/bedrock-sdk/client';
import { environment } from '../../config/environment.ts';
import type { CloudOptions, Endpoint } from './endpoint.ts';

/** A client for Claude on Amazon Bedrock. With no key in the environment, the SDK looks where AWS's own tools do. */
export function bedrockClient({ url, key, region }: Endpoint, common: CloudOptions): AnthropicBedrock {
  const {
    AWS_ACCESS_KEY_ID: awsAccessKey,
    AWS_SECRET_ACCESS_KEY: awsSecretKey,
    AWS_SESSION_TOKEN: awsSessionToken,
    AWS_PROFILE: profile,
  } = environment();
  const options = { ...common, baseURL: url, awsRegion: region, apiKey: key ?? null };
  if (profile || !awsAccessKey || !awsSecretKey) return new AnthropicBedrock(options);
  return new AnthropicBedrock({ ...options, awsAccessKey, awsSecretKey, awsSessionToken });
}
