//! C's grammar of expressions, by precedence climbing.

use gcnemu_diagnostic::{Error, Result};

use crate::lexer::{self, Class, Token};
use crate::tree::{BaseType, Binary, Form, Node, TypeName, Unary};
use crate::{Column, error_at, ids, register, types};

const MAX_BYTES: usize = 4096;
/// Parsing and evaluating both recurse.
const MAX_DEPTH: usize = 100;

pub fn parse(text: &str) -> Result<Node> {
    if text.len() > MAX_BYTES {
        return Err(Error::input(format!(
            "the expression is longer than {MAX_BYTES} bytes"
        )));
    }
    let mut parser = Parser {
        tokens: lexer::tokens(text)?,
        next: 0,
        nesting: 0,
    };
    let mut root = parser.choice()?;
    let Token { text, column, .. } = parser.peek();
    // Comparisons also end in `=`, but those have been taken.
    if let Some(sign) = text.strip_suffix('=')
        && parser.peek().class == Class::Sign
    {
        parser.take();
        let mut new = parser.choice()?;
        if let Some((operator, _)) = binary_operator(sign) {
            new = node(
                Form::Binary(operator, root.clone().into(), new.into()),
                column,
            )?;
        }
        root = node(Form::Assign(root.into(), new.into()), column)?;
    }
    match parser.peek().class {
        Class::End => Ok(root),
        _ => Err(parser.expected("an operator")),
    }
}

fn node(form: Form, column: Column) -> Result<Node> {
    match form.depth() {
        depth @ ..=MAX_DEPTH => Ok(Node {
            form,
            column,
            depth,
        }),
        _ => Err(too_deep(column)),
    }
}

fn too_deep(column: Column) -> Error {
    error_at(
        column,
        format!("the expression nests more than {MAX_DEPTH} deep"),
    )
}

/// An operator, and how tightly it binds.
fn binary_operator(sign: &str) -> Option<(Binary, u8)> {
    use Binary::*;
    Some(match sign {
        "||" => (Or, 1),
        "&&" => (And, 2),
        "|" => (BitOr, 3),
        "^" => (BitXor, 4),
        "&" => (BitAnd, 5),
        "==" => (Equal, 6),
        "!=" => (Unequal, 6),
        "<" => (Less, 7),
        ">" => (Greater, 7),
        "<=" => (AtMost, 7),
        ">=" => (AtLeast, 7),
        "<<" => (ShiftLeft, 8),
        ">>" => (ShiftRight, 8),
        "@" => (Repeat, 9),
        "+" => (Add, 10),
        "-" => (Subtract, 10),
        "*" => (Multiply, 11),
        "/" => (Divide, 11),
        "%" => (Remainder, 11),
        _ => return None,
    })
}

struct Parser<'a> {
    tokens: Vec<Token<'a>>,
    next: usize,
    nesting: usize,
}

impl<'a> Parser<'a> {
    fn peek(&self) -> Token<'a> {
        self.tokens[self.next]
    }

    fn take(&mut self) -> Token<'a> {
        let token = self.peek();
        self.next += usize::from(token.class != Class::End);
        token
    }

    fn take_if(&mut self, text: &str) -> bool {
        let is_next = self.peek().text == text;
        self.next += usize::from(is_next);
        is_next
    }

    fn expect(&mut self, sign: &str) -> Result<()> {
        match self.take_if(sign) {
            true => Ok(()),
            false => Err(self.expected(&format!("`{sign}`"))),
        }
    }

    fn expected(&self, what: &str) -> Error {
        let Token {
            class,
            text,
            column,
        } = self.peek();
        match class {
            Class::End => error_at(column, format!("expected {what}, but the expression ends")),
            _ => error_at(column, format!("expected {what}, not `{text}`")),
        }
    }

    fn nested(&mut self, parse: impl FnOnce(&mut Self) -> Result<Node>) -> Result<Node> {
        if self.nesting == MAX_DEPTH {
            return Err(too_deep(self.peek().column));
        }
        self.nesting += 1;
        let inner = parse(self);
        self.nesting -= 1;
        inner
    }

    fn enclosed(&mut self, closing: &str) -> Result<Node> {
        let inner = self.nested(Self::choice)?;
        self.expect(closing)?;
        Ok(inner)
    }

    fn choice(&mut self) -> Result<Node> {
        let condition = self.binary(0)?;
        let column = self.peek().column;
        if !self.take_if("?") {
            return Ok(condition);
        }
        let parts = [condition, self.enclosed(":")?, self.nested(Self::choice)?];
        node(Form::Choice(parts.into()), column)
    }

    fn binary(&mut self, looser: u8) -> Result<Node> {
        let mut left = self.unary()?;
        while let Some((operator, binding)) = binary_operator(self.peek().text)
            && binding > looser
        {
            let column = self.take().column;
            let right = self.nested(|parser| parser.binary(binding))?;
            left = node(Form::Binary(operator, left.into(), right.into()), column)?;
        }
        Ok(left)
    }

    fn unary(&mut self) -> Result<Node> {
        let Token { text, column, .. } = self.peek();
        if let Some(name) = self.type_in_brackets() {
            return node(Form::Cast(name, self.nested(Self::unary)?.into()), column);
        }
        let operator = match text {
            "+" => Unary::Plus,
            "-" => Unary::Minus,
            "~" => Unary::Complement,
            "!" => Unary::Not,
            "*" => Unary::Target,
            "&" => Unary::Address,
            "sizeof" => Unary::SizeOf,
            _ if self
                .tokens
                .get(self.next + 1)
                .is_some_and(|next| next.text == "#") =>
            {
                let space = types::space_named(self.take().text).ok_or_else(|| {
                    let spaces = "global, generic, local and private_lane";
                    error_at(
                        column,
                        format!("unknown address space `{text}`: there are {spaces}"),
                    )
                })?;
                Unary::InSpace(space)
            }
            _ => {
                let first = self.primary()?;
                return self.postfix(first);
            }
        };
        self.take();
        if operator == Unary::SizeOf
            && let Some(name) = self.type_in_brackets()
        {
            return node(Form::SizeOfType(name), column);
        }
        node(
            Form::Unary(operator, self.nested(Self::unary)?.into()),
            column,
        )
    }

    fn postfix(&mut self, mut left: Node) -> Result<Node> {
        loop {
            let column = self.peek().column;
            let form = if self.take_if("[") {
                Form::Binary(Binary::Index, left.into(), self.enclosed("]")?.into())
            } else if self.take_if(".") || self.take_if("->") {
                if self.peek().class != Class::Word {
                    return Err(self.expected("a member's name"));
                }
                Form::Member(left.into(), self.take().text.into())
            } else {
                return Ok(left);
            };
            left = node(form, column)?;
        }
    }

    fn primary(&mut self) -> Result<Node> {
        if self.take_if("(") {
            return self.enclosed(")");
        }
        let column = self.peek().column;
        if self.take_if("{") {
            let mut items = vec![self.nested(Self::choice)?];
            while self.take_if(",") {
                items.push(self.nested(Self::choice)?);
            }
            self.expect("}")?;
            return node(Form::List(items), column);
        }
        if matches!(self.peek().class, Class::Sign | Class::End) {
            return Err(self.expected("a value"));
        }
        let token = self.take();
        let form = match token.class {
            Class::Word if self.take_if("(") => self.call(token)?,
            _ => leaf(token)?,
        };
        node(form, token.column)
    }

    fn call(&mut self, name: Token) -> Result<Form> {
        Ok(match name.text {
            "any" => Form::Unary(Unary::Any, self.enclosed(")")?.into()),
            "all" => Form::Unary(Unary::All, self.enclosed(")")?.into()),
            "lane" => Form::Binary(
                Binary::Lane,
                self.enclosed(",")?.into(),
                self.enclosed(")")?.into(),
            ),
            other => {
                let cause = format!("cannot call `{other}`: the functions are lane, any and all");
                return Err(error_at(name.column, cause));
            }
        })
    }

    /// Takes `(TYPE)` if that comes next. The program's own types cannot be told from variables
    /// here, so they count only with a star or a word such as `struct`, or before a name or number.
    fn type_in_brackets(&mut self) -> Option<Box<TypeName>> {
        if self.peek().text != "(" {
            return None;
        }
        let inside = &self.tokens[self.next + 1..];
        let length = inside
            .iter()
            .position(|token| token.class != Class::Word && token.text != "*")?;
        if inside[length].text != ")" {
            return None;
        }
        let (mut words, mut pointers, mut space, mut is_declared) =
            (Vec::new(), Vec::new(), None, false);
        for Token { text, .. } in &inside[..length] {
            match *text {
                "*" if words.is_empty() => return None,
                "*" => pointers.push(space.take()),
                "const" | "volatile" | "restrict" => {}
                "struct" | "class" | "union" | "enum" => is_declared = true,
                _ if types::space_named(text).is_some() => space = types::space_named(text),
                _ if pointers.is_empty() => words.push(*text),
                _ => return None,
            }
        }
        let follows = inside.get(length + 1).map(|token| token.class);
        is_declared |= !matches!(follows, None | Some(Class::Sign | Class::End));
        let base = match (types::named(&words.join(" ")), &words[..]) {
            _ if pointers.len() > MAX_DEPTH => return None,
            (Some(ty), _) => BaseType::BuiltIn(ty),
            (None, [name]) if is_declared || !pointers.is_empty() => {
                BaseType::Declared(name.to_string())
            }
            _ => return None,
        };
        self.next += length + 2;
        Some(Box::new(TypeName { base, pointers }))
    }
}

fn dollar(token: Token) -> Result<Form> {
    let name = token.text[1..].to_ascii_lowercase();
    if let Some(run) = register::named(&name) {
        let run = run.map_err(|cause| error_at(token.column, cause))?;
        return Ok(Form::Registers(run, token.text.into()));
    }
    Ok(match ids::NAMES.iter().find(|id| id.0 == name) {
        Some(&(_, id)) => Form::Id(id),
        None if name == "pc" => Form::Pc,
        None => Form::Dollar(token.text.into()),
    })
}

fn leaf(token: Token) -> Result<Form> {
    Ok(match token.class {
        Class::Number => Form::Literal(lexer::number(token)?.into()),
        Class::Character => Form::Literal(lexer::character(token)?.into()),
        Class::Dollar => dollar(token)?,
        _ => Form::Name(token.text.into()),
    })
}
