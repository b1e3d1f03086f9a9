// What the services check of a picture, and how they count it.
import { HttpError, Rejection } from './errors.js';
import { isHostedClaude, type Model } from './models.js';
import type { Block } from './request.js';
import type { SentPicture } from './types.js';

type Image = Extract<Block, { type: 'image' }>;

const MAX_SIDE = 8_000;
const MAX_BASE64_MB = { anthropic: 10, bedrock: 5, openai: 20 };
const BEFORE_LARGE_PICTURES = /claude-\w+-4(?!\W[7-9])/;

function jpegSize(bytes: Buffer): number[] {
  let at = 2;
  while (![0xffc0, 0xffc1, 0xffc2].includes(bytes.readUInt16BE(at))) at += 2 + bytes.readUInt16BE(at + 2);
  return [bytes.readUInt16BE(at + 7), bytes.readUInt16BE(at + 5)];
}

function webpSize(bytes: Buffer): number[] {
  const kind = bytes.toString('latin1', 15, 16);
  if (kind === 'X') return [24, 27].map((at) => bytes.readUIntLE(at, 3) + 1);
  if (kind === 'L') return [0, 14].map((shift) => ((bytes.readUInt32LE(21) >> shift) & 0x3fff) + 1);
  return [26, 28].map((at) => bytes.readUInt16LE(at) & 0x3fff);
}

/** How a whole file of each type starts and ends, and where its size is. */
const TYPES: Record<string, [RegExp, (bytes: Buffer) => number[]]> = {
  'image/png': [/^\x89PNG.*IEND.{4}$/s, (bytes) => [bytes.readUInt32BE(16), bytes.readUInt32BE(20)]],
  'image/jpeg': [/^\xff\xd8.*\xff\xd9/s, jpegSize],
  'image/gif': [/^GIF8.{6,};$/s, (bytes) => [bytes.readUInt16LE(6), bytes.readUInt16LE(8)]],
  'image/webp': [/^RIFF.{4}WEBPVP8.{15}/s, webpSize],
};

/** OpenAI's protocols take a picture as an address. This server fetches nothing, so it must hold the data. */
export function imageBlock(address: string): Image {
  const [start, media_type = ''] = /^data:([\w/]+);base64,/.exec(address) ?? [];
  if (!start) throw new Rejection('Invalid image_url: expected a base64 data URL with an image MIME type');
  return { type: 'image', source: { type: 'base64', media_type, data: address.slice(start.length) } };
}

export function readPicture({ source: { media_type: type, data } }: Image): SentPicture {
  const bytes = Buffer.from(data, 'base64');
  const [shape, size] = TYPES[type] ?? [];
  if (!shape || !size) throw new Rejection(`media_type: Input should be one of ${Object.keys(TYPES).join(', ')}`);
  if (bytes.toString('base64') !== data) throw new Rejection('image: invalid base64 data');
  if (!shape.test(bytes.toString('latin1'))) throw new Rejection(`Could not process image: it is no whole ${type}`);
  const [width = 0, height = 0] = size(bytes);
  return { type, bytes, width, height };
}

/** Throws for a picture that the model's service would refuse. */
export function countPicture(image: Image, model: Model): number {
  if (model.textOnly) throw new HttpError(model.textOnly);
  const { width, height } = readPicture(image);
  const isClaude = model.claude || isHostedClaude(model);
  const maxMb = MAX_BASE64_MB[model.id.includes('anthropic.') ? 'bedrock' : isClaude ? 'anthropic' : 'openai'];
  if (image.source.data.length > maxMb * 2 ** 20) throw new Rejection(`image exceeds ${maxMb} MB maximum`);
  const patches = (side: number, scale = 1) => Math.ceil((width * scale) / side) * Math.ceil((height * scale) / side);
  if (!isClaude) return Math.ceil(patches(32) * 1.2);
  if (Math.max(width, height) > MAX_SIDE) throw new Rejection(`image dimensions exceed ${MAX_SIDE} pixels`);
  const [maxSide, maxTokens] = BEFORE_LARGE_PICTURES.test(model.id) ? [1_568, 1_568] : [2_576, 4_784];
  let scale = Math.min(1, maxSide / Math.max(width, height));
  while (patches(28, scale) > maxTokens) scale *= 0.99;
  return patches(28, scale);
}
