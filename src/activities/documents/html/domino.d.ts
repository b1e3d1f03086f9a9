// The package's own types name another module, and need the browser's globals. This is the part in use.
declare module '@mixmark-io/domino' {
  export interface Element {
    readonly nodeName: string;
    readonly outerHTML: string;
    textContent: string;
    readonly parentElement: Element | null;
    readonly children: ArrayLike<Element>;
    getAttribute(name: string): string | null;
    setAttribute(name: string, value: string): void;
    querySelector(selector: string): Element | undefined;
    querySelectorAll(selector: string): ArrayLike<Element>;
    matches(selector: string): boolean;
    closest(selector: string): Element | null;
    contains(other: Element): boolean;
    replaceWith(text: string): void;
    remove(): void;
  }

  export interface Document {
    readonly title: string;
    readonly documentElement: Element;
    readonly body: Element | null;
  }

  const domino: { createDocument(html: string, force: true): Document };
  export default domino;
}
