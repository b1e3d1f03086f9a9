export const REPORT_FORMATS = ['md', 'json', 'html', 'docx'] as const;
export type ReportFormat = (typeof REPORT_FORMATS)[number];
export type TextFormat = Exclude<ReportFormat, 'docx'>;
