import { francAll } from 'franc';

/** Each further language is one more wrong answer for a short text. */
const only =
  `amh arb ben bul cat ces cmn dan deu ekk ell eng fin fra guj heb hin hrv hun hye ind ita jpn kan kat khm kor lit lvs mal
  mar mya nld nob pes pol por ron rus slk slv spa srp swe swh tam tel tgl tha tur ukr urd vie`.split(/\s+/);

/** The languages that a text may be in, by ISO 639-3 code. The likeliest is first, and scores 1. */
export const rankLanguages = (text: string) => francAll(text, { only, minLength: 4 });
