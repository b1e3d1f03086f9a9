// The package's own types name another module, and need the browser's globals. This is the part in use.
declare module '@mixmark-io/domino' {
  export interface Node {
    readonly nodeType: number;
    readonly nodeName: string;
    textContent: string;
    readonly previousSibling: Node | null;
    readonly nextSibling: Node | null;
    remove(): void;
    cloneNode(deep: true): this;
  }

  export interface Element extends Node {
    readonly ownerDocument: Document;
    readonly childNodes: ArrayLike<Node>;

    readonly outerHTML: string;
    readonly parentElement: Element | null;
    readonly children: ArrayLike<Element>;
    getAttribute(name: string): string | null;
    setAttribute(name: string, value: string): void;
    querySelector(selector: string): Element | undefined;
    querySelectorAll(selector: string): ArrayLike<Element>;
    matches(selector: string): boolean;
    closest(selector: string): Element | null;
    contains(other: Element): boolean;
    replaceWith(...nodes: (Node | string)[]): void;
    appendChild(node: Node): void;
  }

  export interface Document {
    readonly title: string;
    readonly documentElement: Element;
    readonly body: Element | null;
    createElement(tag: string): Element;
  }

  const domino: { createDocument(html: string, force: true): Document };
  export default domino;
}
