// Describes every AMDGPU machine opcode that LLVM has, as one JSON object a line.
//
// LLVM's installed headers do not name operands, so each one is identified by experiment: change
// it, encode again, and see which bits moved and what was printed. generate.py reads the result.
//
// Usage: probe PROCESSOR FEATURES OPCODE_NAME_REGEX
#include <llvm/ADT/StringExtras.h>
#include <llvm/MC/MCAsmInfo.h>
#include <llvm/MC/MCCodeEmitter.h>
#include <llvm/MC/MCContext.h>
#include <llvm/MC/MCFixup.h>
#include <llvm/MC/MCInst.h>
#include <llvm/MC/MCInstPrinter.h>
#include <llvm/MC/MCInstrInfo.h>
#include <llvm/MC/MCRegisterInfo.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/MCTargetOptions.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/JSON.h>
#include <llvm/Support/Regex.h>
#include <llvm/Support/TargetSelect.h>

#include <map>

using namespace llvm;

namespace
{

using Bits = unsigned __int128;

struct Prober {
    const MCInstrInfo &instructions;
    const MCRegisterInfo &registers;
    const MCSubtargetInfo &subtarget;
    MCCodeEmitter &emitter;
    MCInstPrinter &printer;
    mutable std::map<const MCRegisterClass *, std::vector<MCRegister>> known = {};

    Bits encode(const MCInst &inst) const
    {
        SmallVector<char, 32> bytes;
        SmallVector<MCFixup, 2> fixups;
        emitter.encodeInstruction(inst, bytes, fixups, subtarget);
        Bits bits = 0;
        memcpy(&bits, bytes.data(), std::min(bytes.size(), sizeof bits));
        return bits;
    }

    std::string print(const MCInst &inst) const
    {
        std::string text;
        raw_string_ostream out(text);
        printer.printInst(&inst, 0, "", subtarget, out);
        return StringRef(text).trim().str();
    }

    // VGPR4_VGPR5 as the printer spells it: v[4:5].
    std::string spell(MCRegister reg) const
    {
        StringRef name = registers.getName(reg);
        std::string file = name.take_front().lower();
        std::string first = name.drop_front(4).take_while(isDigit).str();
        if (name.ends_with("_LO16"))
            return file + first + ".l";
        if (!name.contains('_'))
            return file + first;
        return file + "[" + first + ":" + name.rsplit('R').second.str() + "]";
    }

    static std::string hex(Bits bits)
    {
        return utohexstr(uint64_t(bits >> 64), true) + utohexstr(uint64_t(bits), true, 16);
    }

    // The class's numbered registers from one file, vector for preference, aligned for any target.
    const std::vector<MCRegister> &candidates(const MCRegisterClass &cls) const
    {
        std::vector<MCRegister> &found = known[&cls];
        for (StringRef file : {"VGPR", "AGPR", "SGPR"}) {
            if (!found.empty())
                break;
            for (MCRegister reg : cls) {
                StringRef text = registers.getName(reg);
                unsigned number = 0;
                if (text.consume_front(file) && !text.consumeInteger(10, number) &&
                    number < (file == "SGPR" ? 96U : 224U) && number % 4 == 0 &&
                    !text.contains("HI16"))
                    found.push_back(reg);
            }
        }
        if (found.empty())
            found.push_back(cls.getRegister(0));
        return found;
    }

    json::Object describe(unsigned opcode) const
    {
        const MCInstrDesc &desc = instructions.get(opcode);
        unsigned mode = subtarget.getHwMode(MCSubtargetInfo::HwMode_RegInfo);
        MCInst sample;
        sample.setOpcode(opcode);
        std::vector<const MCRegisterClass *> classes;
        size_t next = 1;
        for (unsigned i = 0; i < desc.getNumOperands(); i++) {
            int id = instructions.getOpRegClassID(desc.operands()[i], mode);
            int tied = desc.getOperandConstraint(i, MCOI::TIED_TO);
            classes.push_back(id < 0 ? nullptr : &registers.getRegClass(id));
            if (id < 0) {
                sample.addOperand(MCOperand::createImm(0));
            } else if (tied >= 0) {
                sample.addOperand(MCOperand(sample.getOperand(tied)));
            } else {
                const std::vector<MCRegister> &choice = candidates(*classes[i]);
                sample.addOperand(MCOperand::createReg(choice[next % choice.size()]));
                next += std::max(1U, classes[i]->getSizeInBits() / 128);
            }
        }

        Bits base = encode(sample);
        json::Array operands;
        for (unsigned i = 0; i < desc.getNumOperands(); i++) {
            json::Object operand{{"type", desc.operands()[i].OperandType},
                                 {"written", i < desc.getNumDefs()},
                                 {"tied", desc.getOperandConstraint(i, MCOI::TIED_TO)}};
            MCInst changed = sample;
            if (classes[i]) {
                Bits moved = 0;
                for (MCRegister reg : candidates(*classes[i])) {
                    changed.getOperand(i).setReg(reg);
                    moved |= encode(changed) ^ base;
                }
                operand["class"] = registers.getRegClassName(classes[i]);
                operand["bits"] = classes[i]->getSizeInBits();
                operand["text"] = spell(sample.getOperand(i).getReg());
                operand["moved"] = hex(moved);
            } else {
                json::Array trials;
                for (unsigned bit = 0; bit < 5 && !isExtended(opcode); bit++) {
                    changed.getOperand(i).setImm(1 << bit);
                    trials.push_back(json::Array{hex(encode(changed) ^ base), print(changed)});
                }
                operand["trials"] = std::move(trials);
            }
            operands.push_back(std::move(operand));
        }

        json::Array reads, writes;
        for (MCPhysReg reg : desc.implicit_uses())
            reads.push_back(registers.getName(reg));
        for (MCPhysReg reg : desc.implicit_defs())
            writes.push_back(registers.getName(reg));
        return json::Object{{"name", instructions.getName(opcode)},
                            {"text", print(sample)},
                            {"encoding", hex(base)},
                            {"operands", std::move(operands)},
                            {"reads", std::move(reads)},
                            {"writes", std::move(writes)}};
    }

    // LLVM's printer aborts on SDWA selectors that are out of range, and DPP needs no trials.
    bool isExtended(unsigned opcode) const
    {
        StringRef text = instructions.getName(opcode);
        return text.contains("_sdwa") || text.contains("_dpp");
    }
};

} // namespace

int main(int argc, char **argv)
{
    if (argc != 4) {
        errs() << "usage: probe PROCESSOR FEATURES OPCODE_NAME_REGEX\n";
        return 2;
    }
    LLVMInitializeAMDGPUTargetInfo();
    LLVMInitializeAMDGPUTargetMC();
    Triple triple("amdgcn-amd-amdhsa");
    std::string error;
    const Target *target = TargetRegistry::lookupTarget(triple, error);
    MCTargetOptions options;
    const MCRegisterInfo *registers = target->createMCRegInfo(triple);
    const MCAsmInfo *syntax = target->createMCAsmInfo(*registers, triple, options);
    const MCInstrInfo *instructions = target->createMCInstrInfo();
    const MCSubtargetInfo *subtarget = target->createMCSubtargetInfo(triple, argv[1], argv[2]);
    MCContext context(triple, syntax, registers, subtarget);
    Prober prober{*instructions, *registers, *subtarget,
                  *target->createMCCodeEmitter(*instructions, context),
                  *target->createMCInstPrinter(triple, 0, *syntax, *instructions, *registers)};

    Regex wanted(argv[3]);
    for (unsigned opcode = 0; opcode < instructions->getNumOpcodes(); opcode++)
        if (!instructions->get(opcode).isPseudo() && wanted.match(instructions->getName(opcode)))
            outs() << json::Value(prober.describe(opcode)) << "\n";
    return 0;
}
