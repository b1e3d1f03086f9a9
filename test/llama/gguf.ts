// Writes a tiny model whose weights are set by hand: it makes one call, and answers once it has seen a result.
export const ANSWER = 'The tool has answered.';
const CALL = '{"name": "calculate", "arguments": {"expression": "6 * 7"}}';

const TEMPLATE = `{%- if tools %}<|im_start|>system
Tools: {{ tools | tojson }}<|im_end|>
{% endif %}
{%- for message in messages %}<|im_start|>
{%- if message.role == 'tool' %}user
<tool_response>{{ message.content }}</tool_response>
{%- else %}{{ message.role }}
{{ message.content or '' }}
{%- for call in message.tool_calls or [] %}<tool_call>
{"name": "{{ call.function.name }}", "arguments": {{ call.function.arguments | tojson }}}
</tool_call>
{%- endfor %}
{%- endif %}<|im_end|>
{% endfor %}
{%- if add_generation_prompt %}<|im_start|>assistant
{% endif %}`;

const [NORMAL, UNKNOWN, CONTROL, USER_DEFINED, BYTE] = [1, 2, 3, 4, 6];
const byteToken = (byte) => `<0x${byte.toString(16).toUpperCase().padStart(2, '0')}>`;
const CALL_TOKEN = `<tool_call>\n${CALL}\n</tool_call>`;
const VOCABULARY = [
  ['<unk>', UNKNOWN],
  ['<|im_start|>', CONTROL],
  ['<|im_end|>', CONTROL],
  ['▁', NORMAL],
  ...['<tool_response>', CALL_TOKEN, ANSWER].map((text) => [text, USER_DEFINED]),
  ...Array.from({ length: 256 }, (_, byte) => [byteToken(byte), BYTE]),
];
const idOf = (token) => VOCABULARY.findIndex(([text]) => text === token);

const WIDTH = 32;
/** What each dimension stands for. Attention is even, so it only tells whether the prompt has a result. */
const [OTHER, LINE_END, SPOKEN, RESULT, HAS_RESULT] = [0, 1, 2, 3, 4];
const MEANINGS = { [byteToken(10)]: LINE_END, [CALL_TOKEN]: SPOKEN, [ANSWER]: SPOKEN, '<tool_response>': RESULT };

/** `cells` are [row, column, value], and the rest is zero. */
function matrix(rows, cells = []) {
  const values = new Float32Array(rows * WIDTH);
  for (const [row, column, value] of cells) values[row * WIDTH + column] = value;
  return { shape: [WIDTH, rows], values };
}

const ones = { shape: [WIDTH], values: new Float32Array(WIDTH).fill(1) };

const TENSORS = {
  token_embd: matrix(
    VOCABULARY.length,
    VOCABULARY.map(([text], id) => [id, MEANINGS[text] ?? OTHER, 1]),
  ),
  'blk.0.attn_norm': ones,
  'blk.0.attn_q': matrix(WIDTH),
  'blk.0.attn_k': matrix(WIDTH),
  'blk.0.attn_v': matrix(WIDTH, [[HAS_RESULT, RESULT, 1000]]),
  'blk.0.attn_output': matrix(WIDTH, [[HAS_RESULT, HAS_RESULT, 1]]),
  'blk.0.ffn_norm': ones,
  'blk.0.ffn_gate': matrix(WIDTH),
  'blk.0.ffn_up': matrix(WIDTH),
  'blk.0.ffn_down': matrix(WIDTH),
  output_norm: ones,
  output: matrix(VOCABULARY.length, [
    [idOf(CALL_TOKEN), LINE_END, 10.1],
    [idOf(ANSWER), LINE_END, 10],
    [idOf(ANSWER), HAS_RESULT, 5],
    [idOf('<|im_end|>'), SPOKEN, 10],
    [idOf('<|im_end|>'), HAS_RESULT, 5],
  ]),
};

const bytesOf = (array) => Buffer.from(array.buffer);
const u32 = (value) => bytesOf(Uint32Array.of(value));
const u64 = (value) => bytesOf(BigUint64Array.of(BigInt(value)));
const text = (value) => Buffer.concat([u64(Buffer.byteLength(value)), Buffer.from(value)]);

/** GGUF's number for each type of value, and its encoding. */
const TYPES = {
  u32: [4, u32],
  i32: [5, u32],
  f32: [6, (value) => bytesOf(Float32Array.of(value))],
  bool: [7, (value) => Buffer.of(Number(value))],
  text: [8, text],
};
const ARRAY = 9;

const METADATA = [
  ['general.architecture', 'text', 'llama'],
  ['llama.context_length', 'u32', 65_536],
  ['llama.embedding_length', 'u32', WIDTH],
  ['llama.feed_forward_length', 'u32', WIDTH],
  ['llama.block_count', 'u32', 1],
  ['llama.attention.head_count', 'u32', 1],
  ['llama.attention.layer_norm_rms_epsilon', 'f32', 1e-5],
  ['tokenizer.ggml.model', 'text', 'llama'],
  ['tokenizer.ggml.tokens', 'text', VOCABULARY.map(([token]) => token)],
  ['tokenizer.ggml.token_type', 'i32', VOCABULARY.map(([, type]) => type)],
  ['tokenizer.ggml.add_bos_token', 'bool', false],
  ['tokenizer.ggml.add_space_prefix', 'bool', false],
  ['tokenizer.chat_template', 'text', TEMPLATE],
];

function entry([key, type, value]) {
  const [number, encode] = TYPES[type];
  if (!Array.isArray(value)) return [text(key), u32(number), encode(value)];
  return [text(key), u32(ARRAY), u32(number), u64(value.length), ...value.map(encode)];
}

export function tinyModel() {
  const tensors = Object.entries(TENSORS);
  const parts = [Buffer.from('GGUF'), u32(3), u64(tensors.length), u64(METADATA.length), ...METADATA.flatMap(entry)];
  let offset = 0;
  for (const [name, { shape, values }] of tensors) {
    parts.push(text(`${name}.weight`), u32(shape.length), ...shape.map(u64), u32(0), u64(offset));
    offset += values.byteLength;
  }
  const header = Buffer.concat(parts);
  // Data starts at a multiple of 32 bytes, and each tensor's size is one.
  return Buffer.concat([
    header,
    Buffer.alloc(-header.length & 31),
    ...tensors.map(([, { values }]) => bytesOf(values)),
  ]);
}
