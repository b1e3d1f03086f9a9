// What a failed request means for the run. An error means the same in a stream as in a status, whoever sent it.
import type { ProviderName } from '../schema/model.js';
import type { BlockedReason } from '../workflows/rules/run/protocol.js';
import { type ErrorFacts, readError } from './api-error.js';
import type { ApiError, Breakdown } from './provider.js';

export type Failure = {
  detail: string;
  requestId?: string;
  /** The API may have written and billed a whole reply. */
  mayHideReply?: boolean;
} & (
  | { kind: 'transient'; afterMs?: number }
  | { kind: 'lost'; afterMs?: number; dropped?: true }
  | { kind: 'unusable' | 'rejected' }
  | { kind: 'overflow'; window?: number }
  | { kind: 'blocked'; reason: BlockedReason }
);

/** A provider's safety check stopped the request, and would stop it again. */
export type Refusal = { kind: 'refused'; category: string };

const REFUSALS = /\b(cyber_policy|bio_policy|\w*policy_violation|content_filter)\b/;

type Meaning = BlockedReason | 'transient' | 'overflow' | 'unusable' | 'rejected' | 'wrong_api' | 'text_only';

/** Any one of `codes`, `message` and `status` is enough. */
interface Rule {
  meaning: Meaning;
  codes?: RegExp;
  message?: RegExp;
  status?(facts: ErrorFacts): boolean;
}

const is =
  (...statuses: number[]) =>
  ({ status }: ErrorFacts) =>
    statuses.includes(status);

/** The first rule that matches decides. Gateways change statuses, so what an error says comes before its status. */
const RULES: Rule[] = [
  {
    meaning: 'spend_limit',
    codes: /(spend|usage)_limit_(reached|exceeded)|budget_exceeded/,
    message: /You have reached your specified|budget has been exceeded|ExceededBudget/i,
  },
  { meaning: 'credit', codes: /insufficient_quota|credit_balance/, message: /credit balance/i },
  {
    meaning: 'permission',
    codes:
      /cmek_(key_disabled|key_network_blocked|not_approved)|\b(parent_)?organization_|\bclaude_code_|\buser_profile_|\bworkspace_|inference_geo_required|FAILED_PRECONDITION/,
    message: /organization has been disabled|use case details have not been submitted/i,
  },
  {
    meaning: 'credentials',
    codes: /ExpiredToken|UnrecognizedClient|InvalidSignatureException/i,
    message: /security token included in the request is (invalid|expired)|API key not valid|pass a valid API key/i,
  },
  // Some servers say this with a status of 500.
  {
    meaning: 'text_only',
    message:
      /image input (modality )?is not|(support|required for) (image|vision|multimodal)|image_url is only supported|unknown variant .image_url|not a multimodal model/i,
  },
  // Google's word for a model that the key's tier does not include.
  { meaning: 'permission', message: /Quota exceeded.*\blimit: 0(?!\.?\d)/is },
  // No wait lets through a request that is larger than a minute's allowance.
  { meaning: 'overflow', message: /Request too large for .*tokens per min/is },
  // A rate limit can speak of tokens and windows too.
  { meaning: 'transient', codes: /serviceQuotaExceeded|modelStreamError|modelNotReady/i, status: is(429) },
  {
    meaning: 'overflow',
    codes: /context_length_exceeded|exceed_context_size|request_json_values_limit/,
    message:
      /(prompt|input) is too long|maximum context length|context (size|window|limit)|ContextWindowExceeded|input token count.*exceeds/i,
    status: is(413),
  },
  {
    meaning: 'unusable',
    codes: /invalid_encrypted_content/,
    message:
      /bound to a different conversation|thinking.{0,120}cannot be modified|Invalid .?signature.? in .?thinking|thought.signature/is,
  },
  // Moderation answers 403, and llama.cpp 500, for what neither a new key nor a wait can fix.
  { meaning: 'rejected', message: /requires moderation|input was flagged|requires --jinja/i },
  { meaning: 'credentials', status: is(401) },
  // A gateway that is only waiting for calls in flight to settle says when to come back.
  { meaning: 'credit', status: ({ status, retryAfterMs }) => status === 402 && !retryAfterMs },
  { meaning: 'permission', status: is(403) },
  {
    meaning: 'wrong_api',
    status: (facts) =>
      is(200, 301, 302, 303, 404, 405, 501)(facts) && !/\bmodel|No endpoints found/i.test(facts.message),
  },
  {
    meaning: 'transient',
    status: (facts) => facts.shouldRetry ?? (is(402, 408, 409, 424, 499)(facts) || facts.status >= 500),
  },
];

const BLOCKED: Record<BlockedReason, string> = {
  credentials: 'The API key was rejected',
  credit: 'The account is out of credit',
  spend_limit: 'The account has reached its spend limit',
  permission: 'The API key or its account is not allowed to do this',
};

export const NO_VISION = 'The model cannot see pictures: it has no vision. Use the text, and say what went unseen.';

const keyAdvice = (provider: ProviderName) =>
  ` Correct ${provider === 'anthropic' ? 'ANTHROPIC' : 'OPENAI'}_API_KEY and restart the worker, which reads it only as it starts.`;

const OPENAI_ADDRESS = 'Check OPENAI_BASE_URL, which usually ends in /v1.';

const WRONG_API: Record<ProviderName, string> = {
  anthropic:
    "The server does not answer as Anthropic's Messages API does. Check ANTHROPIC_BASE_URL, which takes no /v1. " +
    'For a server that speaks the OpenAI API, set OPENAI_BASE_URL and use --provider openai-compatible.',
  openai:
    `The server does not answer as OpenAI's Responses API does. ${OPENAI_ADDRESS} ` +
    'For a server that speaks only Chat Completions, use --provider openai-compatible.',
  'openai-compatible': `The server does not answer as the Chat Completions API does. ${OPENAI_ADDRESS}`,
};

function windowIn(message: string): number | undefined {
  const found =
    /(\d+) maximum|maximum context length is (\d+)|context size \((\d+)|context limit: [\d +]+> (\d+)|tokens allowed \(?(\d+)|\(TPM\): Limit (\d+)/;
  const tokens = found.exec(message)?.slice(1).find(Boolean);
  return tokens ? Number(tokens) : undefined;
}

function classifyApiError(error: ApiError, provider: ProviderName): Failure | Refusal {
  const facts = readError(error);
  const { codes, message, requestId, mayHideReply } = facts;
  const meaning = RULES.find(
    (rule) => rule.codes?.test(codes) || rule.message?.test(message) || rule.status?.(facts),
  )?.meaning;
  const said = `${error.status ?? (codes || 'an error')}: ${message}`;
  const detail = `The API answered ${said}`;
  const isBadKey = meaning === 'credentials' && (error.status === 401 || /API key/i.test(message));
  const category = REFUSALS.exec(codes)?.[0];
  if (category) return { kind: 'refused', category };
  switch (meaning) {
    case 'transient':
      return { kind: mayHideReply ? 'lost' : 'transient', detail, afterMs: facts.retryAfterMs, mayHideReply };
    case 'overflow':
      return { kind: 'overflow', detail, window: windowIn(message) };
    case 'unusable':
      return { kind: 'unusable', detail };
    case 'wrong_api':
      return { kind: 'rejected', detail: `${WRONG_API[provider]} It answered ${said}`, mayHideReply };
    case 'text_only':
      return { kind: 'rejected', detail: `${NO_VISION} ${detail}` };
    case 'rejected':
      return { kind: 'rejected', detail, requestId };
    case undefined:
      return { kind: 'rejected', detail, requestId, mayHideReply };
    default:
      return {
        kind: 'blocked',
        reason: meaning,
        detail: `${BLOCKED[meaning]} (${said}).${isBadKey ? keyAdvice(provider) : ''}`,
        requestId,
      };
  }
}

export function classify(error: ApiError | Breakdown, provider: ProviderName = 'anthropic'): Failure | Refusal {
  switch (error.kind) {
    case 'error':
      return classifyApiError(error, provider);
    case 'unreachable':
      return { kind: 'transient', detail: `The API cannot be reached: ${error.message}` };
    case 'unauthenticated':
      return {
        kind: 'blocked',
        reason: 'credentials',
        detail: `The worker has no usable API key (${error.message}).${keyAdvice(provider)}`,
      };
    case 'broken':
      return { kind: 'lost', detail: `The reply was lost: ${error.message}`, mayHideReply: true };
  }
}
