//! The names of entries, as a programmer writes them.

use super::entries::{Entries, Id};

/// From version 21 on, clang puts an OpenCL kernel's body in a function named with this prefix,
/// and makes the kernel a stub that calls it.
pub const KERNEL_BODY: &str = "__clang_ocl_kern_imp_";

const MAX_QUALIFIERS: usize = 16;

impl Entries {
    pub fn name(&self, id: Id) -> Option<&str> {
        let name = self.origins(id).find_map(|id| self[id].name.as_deref())?;
        Some(name.strip_prefix(KERNEL_BODY).unwrap_or(name))
    }

    pub fn linkage_name(&self, id: Id) -> Option<&str> {
        self.origins(id)
            .find_map(|id| self[id].linkage_name.as_deref())
    }

    pub fn is_kernel_body(&self, id: Id) -> bool {
        let names = self
            .origins(id)
            .flat_map(|id| [&self[id].name, &self[id].linkage_name]);
        names.flatten().any(|name| name.contains(KERNEL_BODY))
    }

    /// The namespaces and classes that an entry is declared in, each followed by `::`.
    pub fn qualifier(&self, id: Id) -> String {
        let around = self
            .outwards(self.declaration(id))
            .skip(1)
            .map(|id| &self[id]);
        let named = around
            .take_while(|entry| !entry.is_function() && entry.parent.is_some())
            .filter(|entry| entry.is_enum_class || !entry.is(gimli::DW_TAG_enumeration_type))
            .filter_map(|entry| entry.name.as_deref());
        let names = Vec::from_iter(named.take(MAX_QUALIFIERS));
        names.iter().rev().flat_map(|name| [name, "::"]).collect()
    }

    pub fn qualified_name(&self, id: Id) -> Option<String> {
        let name = self.name(id)?;
        Some(self.qualifier(id) + name)
    }

    pub fn is_named(&self, id: Id, wanted: &str) -> bool {
        self.linkage_name(id) == Some(wanted)
            || (self.qualified_name(id)).is_some_and(|name| is_spelt(&name, wanted))
    }
}

/// Whether `wanted` is a function's name, with or without its qualifiers and template arguments.
pub fn is_spelt(name: &str, wanted: &str) -> bool {
    let (name, wanted) = (name.replace(' ', ""), wanted.replace(' ', ""));
    let ends_so = |name: &str| {
        let rest = name.strip_suffix(&wanted);
        rest.is_some_and(|rest| rest.is_empty() || rest.ends_with("::"))
    };
    !wanted.is_empty() && (ends_so(&name) || ends_so(&without_templates(&name)))
}

fn without_templates(name: &str) -> String {
    let mut depth = 0_usize;
    let is_outside = |&letter: &char| {
        depth += usize::from(letter == '<');
        let is_outside = depth == 0;
        depth = depth.saturating_sub(usize::from(letter == '>'));
        is_outside
    };
    name.chars().filter(is_outside).collect()
}
