//! What holds for the listing of any code object.

use gcnemu_asm::{Options, assemble, disassemble};
use gcnemu_object::CodeObject;

/// The listing of a larger image takes long, and is mostly zeros.
const MAX_IMAGE_BYTES: u64 = 64 << 10;

/// The listing of a damaged object need not assemble. If it does, it must not give other code.
pub fn check(object: &CodeObject) {
    if object.image_size() > MAX_IMAGE_BYTES {
        return;
    }
    let objects = std::slice::from_ref(object);
    if let Some(kernel) = object.kernels().last() {
        let _ = disassemble(objects, Some(&kernel.name));
    }
    let Ok(listing) = disassemble(objects, None) else {
        return;
    };
    let again = assemble("listing.s", &listing, &Options::default());
    let Ok(again) = again.and_then(|output| CodeObject::parse(&output.bytes)) else {
        return;
    };
    if let (Some(first), Some(second)) = (text(object), text(&again)) {
        assert!(first == second, "the code differs:\n{listing}");
    }
}

/// The bytes of the only section of code, as the file has them.
fn text(object: &CodeObject) -> Option<&[u8]> {
    use object::read::elf::SectionHeader;
    use object::{LittleEndian, elf::SHF_ALLOC, elf::SHF_EXECINSTR};

    let elf = gcnemu_object::Elf::parse(object.file()).ok()?;
    let flags = u64::from(SHF_ALLOC | SHF_EXECINSTR);
    let mut code = (elf.sections.iter())
        .filter(|it| it.sh_flags(LittleEndian) & flags == flags && it.sh_size(LittleEndian) != 0);
    let only = code.next().filter(|_| code.next().is_none())?;
    only.data(LittleEndian, object.file()).ok()
}
