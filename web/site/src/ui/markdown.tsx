// Builds elements from markdown's tokens. No string here is ever parsed as HTML.
import { Lexer, type MarkedToken, type Token, type Tokens } from "marked";
import type { ComponentChildren } from "preact";
import { useMemo } from "preact/hooks";

function Link({ href, children }: { href: string; children: ComponentChildren }) {
  const url = URL.parse(href);
  if (url?.protocol !== "https:" && url?.protocol !== "http:") return <>{children}</>;
  return (
    <a href={url.href} title={url.href} target="_blank" rel="noopener noreferrer">
      {children}
    </a>
  );
}

function table({ header, rows }: Tokens.Table) {
  const row = (Cell: "th" | "td", cells: Tokens.TableCell[]) => (
    <tr>
      {cells.map((cell, index) => (
        <Cell key={index} style={{ textAlign: cell.align }}>
          {elements(cell.tokens)}
        </Cell>
      ))}
    </tr>
  );
  return (
    <div class="scroller" tabIndex={0}>
      <table>
        <thead>{row("th", header)}</thead>
        <tbody>{rows.map((cells) => row("td", cells))}</tbody>
      </table>
    </div>
  );
}

function element(token: MarkedToken): ComponentChildren {
  switch (token.type) {
    case "space":
    case "def":
      return null;
    case "paragraph":
      return <p>{elements(token.tokens)}</p>;
    case "heading":
      return token.depth <= 2 ? (
        <h3>{elements(token.tokens)}</h3>
      ) : (
        <h4>{elements(token.tokens)}</h4>
      );
    case "blockquote":
    case "strong":
    case "em":
    case "del":
      return <token.type>{elements(token.tokens)}</token.type>;
    case "hr":
    case "br":
      return <token.type />;
    case "list":
      return token.ordered ? (
        <ol start={Number(token.start)}>{elements(token.items)}</ol>
      ) : (
        <ul>{elements(token.items)}</ul>
      );
    case "list_item":
      return <li>{elements(token.tokens)}</li>;
    case "checkbox":
      return token.checked ? "☑ " : "☐ ";
    case "code":
      return (
        <pre tabIndex={0}>
          <code>{token.text}</code>
        </pre>
      );
    case "codespan":
      return <code>{token.text}</code>;
    case "table":
      return table(token);
    case "link":
      return <Link href={token.href}>{elements(token.tokens)}</Link>;
    case "image": // loading it would send whatever the model put in its address
      return <Link href={token.href}>[image: {token.text}]</Link>;
    case "html":
      return token.block ? <p>{token.raw.trimEnd()}</p> : token.raw;
    case "text":
      return token.tokens ? elements(token.tokens) : token.text;
    case "escape":
      return token.text;
  }
}

const elements = (tokens: Token[]): ComponentChildren => (tokens as MarkedToken[]).map(element);

export function Markdown({ text }: { text: string }) {
  const content = useMemo(() => {
    try {
      return elements(Lexer.lex(text));
    } catch {
      return <p>{text}</p>; // nested past the stack's depth
    }
  }, [text]);
  return <div class="prose markdown">{content}</div>;
}
