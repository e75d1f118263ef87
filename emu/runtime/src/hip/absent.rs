//! The entry points that gcnemu lacks. They exist so that programs load, and say their names once.

use std::ffi::{CStr, c_char};

use super::{Code, error};

fn lacking(name: &str) -> Code {
    error::explained(
        Code::NotSupported,
        format_args!("gcnemu does not implement {name}"),
    )
}

/// C's conventions let a function ignore its arguments.
macro_rules! absent {
    ($($name:ident)*) => {$(
        export!(stringify!($name), () => Err(lacking(stringify!($name))));
    )*};
}

/// The same, for calls that return a string.
macro_rules! absent_text {
    ($($name:ident)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name() -> *const c_char {
            lacking(stringify!($name));
            c"not supported by gcnemu".as_ptr()
        }
    )*};
}

/// HIP 5 has hipRTC in this library, and later ones in another, which these names must not hide.
macro_rules! passed_on {
    ($($name:ident)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name(a: usize, b: usize, c: usize, d: usize, e: usize, f: usize) -> usize {
            match later_definition(concat!(stringify!($name), "\0")) {
                Some(function) => function(a, b, c, d, e, f),
                None => error::remember(Err(lacking(stringify!($name)))) as usize,
            }
        }
    )*};
}

type Words = extern "C" fn(usize, usize, usize, usize, usize, usize) -> usize;

fn later_definition(name: &str) -> Option<Words> {
    let name = CStr::from_bytes_with_nul(name.as_bytes()).ok()?;
    // SAFETY: each of these functions takes at most six integers or pointers, and returns one.
    unsafe {
        std::mem::transmute::<*mut libc::c_void, Option<Words>>(libc::dlsym(
            libc::RTLD_NEXT,
            name.as_ptr(),
        ))
    }
}

#[unsafe(no_mangle)]
extern "C" fn hiprtcGetErrorString(code: usize) -> usize {
    let own = c"gcnemu does not implement hipRTC"
        .as_ptr()
        .expose_provenance();
    later_definition("hiprtcGetErrorString\0").map_or(own, |function| function(code, 0, 0, 0, 0, 0))
}

/// `hipChannelFormatDesc`.
#[repr(C)]
struct ChannelFormat([i32; 5]);

/// It cannot fail, and the headers call it for every texture that a program declares.
#[unsafe(no_mangle)]
extern "C" fn hipCreateChannelDesc(x: i32, y: i32, z: i32, w: i32, kind: i32) -> ChannelFormat {
    ChannelFormat([x, y, z, w, kind])
}

passed_on! {
    hiprtcAddNameExpression hiprtcCompileProgram hiprtcCreateProgram hiprtcDestroyProgram hiprtcGetCode
    hiprtcGetCodeSize hiprtcGetLoweredName hiprtcGetProgramLog hiprtcGetProgramLogSize hiprtcVersion
}

absent_text! {
    amd_dbgapi_get_build_id amd_dbgapi_get_build_name amd_dbgapi_get_git_hash hipApiName hipGetCmdName
}

absent! {
    _Z22hipCreateSurfaceObjectPP13__hip_surfacePK15hipResourceDesc _Z23hipDestroySurfaceObjectP13__hip_surface
    _ZN8hip_impl22hipLaunchKernelGGLImplEmRK4dim3S2_jP12ihipStream_tPPv __hipGetPCH __hipRegisterSurface
    __hipRegisterTexture hipArray3DCreate hipArray3DGetDescriptor hipArrayCreate hipArrayDestroy
    hipArrayGetDescriptor hipArrayGetInfo hipBindTexture hipBindTexture2D hipBindTextureToArray
    hipBindTextureToMipmappedArray hipConfigureCall hipCreateSurfaceObject hipCreateTextureObject
    hipCtxDisablePeerAccess hipCtxEnablePeerAccess hipCtxGetApiVersion hipCtxGetCacheConfig hipCtxGetSharedMemConfig
    hipCtxSetCacheConfig hipCtxSetSharedMemConfig hipDestroyExternalMemory hipDestroyExternalSemaphore
    hipDestroySurfaceObject hipDestroyTextureObject hipDeviceGetGraphMemAttribute hipDeviceGetP2PAttribute
    hipDeviceGetTexture1DLinearMaxWidth hipDeviceGraphMemTrim hipDeviceSetGraphMemAttribute hipDeviceSetMemPool
    hipDrvGraphAddMemFreeNode hipDrvGraphAddMemcpyNode hipDrvGraphAddMemsetNode hipDrvGraphExecMemcpyNodeSetParams
    hipDrvGraphExecMemsetNodeSetParams hipDrvGraphMemcpyNodeGetParams hipDrvGraphMemcpyNodeSetParams
    hipEnableActivityCallback hipExtGetLinkTypeAndHopCount hipExtLaunchMultiKernelMultiDevice
    hipExtStreamCreateWithCUMask hipExtStreamGetCUMask hipExternalMemoryGetMappedBuffer
    hipExternalMemoryGetMappedMipmappedArray hipFreeArray hipFreeMipmappedArray hipGLGetDevices hipGetChannelDesc
    hipGetDriverEntryPoint_spt hipGetMipmappedArrayLevel hipGetTextureAlignmentOffset
    hipGetTextureObjectResourceDesc hipGetTextureObjectResourceViewDesc hipGetTextureObjectTextureDesc
    hipGetTextureReference hipGraphAddBatchMemOpNode hipGraphAddChildGraphNode hipGraphAddDependencies
    hipGraphAddEmptyNode hipGraphAddEventRecordNode hipGraphAddEventWaitNode hipGraphAddExternalSemaphoresSignalNode
    hipGraphAddExternalSemaphoresWaitNode hipGraphAddHostNode hipGraphAddKernelNode hipGraphAddMemAllocNode
    hipGraphAddMemFreeNode hipGraphAddMemcpyNode hipGraphAddMemcpyNode1D hipGraphAddMemcpyNodeFromSymbol
    hipGraphAddMemcpyNodeToSymbol hipGraphAddMemsetNode hipGraphAddNode hipGraphBatchMemOpNodeGetParams
    hipGraphBatchMemOpNodeSetParams hipGraphChildGraphNodeGetGraph hipGraphClone hipGraphCreate
    hipGraphDebugDotPrint hipGraphDestroy hipGraphDestroyNode hipGraphEventRecordNodeGetEvent
    hipGraphEventRecordNodeSetEvent hipGraphEventWaitNodeGetEvent hipGraphEventWaitNodeSetEvent
    hipGraphExecBatchMemOpNodeSetParams hipGraphExecChildGraphNodeSetParams hipGraphExecDestroy
    hipGraphExecEventRecordNodeSetEvent hipGraphExecEventWaitNodeSetEvent
    hipGraphExecExternalSemaphoresSignalNodeSetParams hipGraphExecExternalSemaphoresWaitNodeSetParams
    hipGraphExecGetFlags hipGraphExecHostNodeSetParams hipGraphExecKernelNodeSetParams
    hipGraphExecMemcpyNodeSetParams hipGraphExecMemcpyNodeSetParams1D hipGraphExecMemcpyNodeSetParamsFromSymbol
    hipGraphExecMemcpyNodeSetParamsToSymbol hipGraphExecMemsetNodeSetParams hipGraphExecNodeSetParams
    hipGraphExecUpdate hipGraphExternalSemaphoresSignalNodeGetParams hipGraphExternalSemaphoresSignalNodeSetParams
    hipGraphExternalSemaphoresWaitNodeGetParams hipGraphExternalSemaphoresWaitNodeSetParams hipGraphGetEdges
    hipGraphGetNodes hipGraphGetRootNodes hipGraphHostNodeGetParams hipGraphHostNodeSetParams hipGraphInstantiate
    hipGraphInstantiateWithFlags hipGraphInstantiateWithParams hipGraphKernelNodeCopyAttributes
    hipGraphKernelNodeGetAttribute hipGraphKernelNodeGetParams hipGraphKernelNodeSetAttribute
    hipGraphKernelNodeSetParams hipGraphLaunch hipGraphLaunch_spt hipGraphMemAllocNodeGetParams
    hipGraphMemFreeNodeGetParams hipGraphMemcpyNodeGetParams hipGraphMemcpyNodeSetParams
    hipGraphMemcpyNodeSetParams1D hipGraphMemcpyNodeSetParamsFromSymbol hipGraphMemcpyNodeSetParamsToSymbol
    hipGraphMemsetNodeGetParams hipGraphMemsetNodeSetParams hipGraphNodeFindInClone hipGraphNodeGetDependencies
    hipGraphNodeGetDependentNodes hipGraphNodeGetEnabled hipGraphNodeGetType hipGraphNodeSetEnabled
    hipGraphNodeSetParams hipGraphReleaseUserObject hipGraphRemoveDependencies hipGraphRetainUserObject
    hipGraphUpload hipGraphicsGLRegisterBuffer hipGraphicsGLRegisterImage hipGraphicsMapResources
    hipGraphicsResourceGetMappedPointer hipGraphicsSubResourceGetMappedArray hipGraphicsUnmapResources
    hipGraphicsUnregisterResource hipImportExternalMemory hipImportExternalSemaphore hipInitActivityCallback
    hipIpcCloseMemHandle hipIpcGetEventHandle hipIpcGetMemHandle hipIpcOpenEventHandle hipIpcOpenMemHandle
    hipLaunchByPtr hipLaunchCooperativeKernelMultiDevice hipLibraryGetKernel hipLibraryGetKernelCount
    hipLibraryLoadData hipLibraryLoadFromFile hipLibraryUnload hipLinkAddData hipLinkAddFile hipLinkComplete
    hipLinkCreate hipLinkDestroy hipMalloc3DArray hipMallocArray hipMallocMipmappedArray hipMemAddressFree
    hipMemAddressReserve hipMemAdvise_v2 hipMemCreate hipMemExportToShareableHandle hipMemGetAccess
    hipMemGetAllocationGranularity hipMemGetAllocationPropertiesFromHandle hipMemGetHandleForAddressRange
    hipMemImportFromShareableHandle hipMemMap hipMemMapArrayAsync hipMemPoolCreate hipMemPoolDestroy
    hipMemPoolExportPointer hipMemPoolExportToShareableHandle hipMemPoolGetAccess hipMemPoolGetAttribute
    hipMemPoolImportFromShareableHandle hipMemPoolImportPointer hipMemPoolSetAccess hipMemPrefetchAsync_v2
    hipMemRangeGetAttribute hipMemRangeGetAttributes hipMemRelease hipMemRetainAllocationHandle hipMemSetAccess
    hipMemUnmap hipMemcpy2DArrayToArray hipMemcpy2DFromArray hipMemcpy2DFromArrayAsync hipMemcpy2DFromArrayAsync_spt
    hipMemcpy2DFromArray_spt hipMemcpy2DToArray hipMemcpy2DToArrayAsync hipMemcpy2DToArrayAsync_spt
    hipMemcpy2DToArray_spt hipMemcpy3DBatchAsync hipMemcpy3DPeer hipMemcpy3DPeerAsync hipMemcpyAtoA hipMemcpyAtoD
    hipMemcpyAtoH hipMemcpyAtoHAsync hipMemcpyBatchAsync hipMemcpyDtoA hipMemcpyFromArray hipMemcpyFromArray_spt
    hipMemcpyHtoA hipMemcpyHtoAAsync hipMemcpyToArray hipMemsetD2D16 hipMemsetD2D16Async hipMemsetD2D32
    hipMemsetD2D32Async hipMemsetD2D8 hipMemsetD2D8Async hipMipmappedArrayCreate hipMipmappedArrayDestroy
    hipMipmappedArrayGetLevel hipModuleGetFunctionCount hipModuleGetTexRef
    hipModuleLaunchCooperativeKernelMultiDevice hipPointerSetAttribute hipProfilerStart hipProfilerStop
    hipRegisterActivityCallback hipRegisterApiCallback hipRegisterTracerCallback hipRemoveActivityCallback
    hipRemoveApiCallback hipSetValidDevices hipSetupArgument hipSignalExternalSemaphoresAsync hipStreamBatchMemOp
    hipStreamBeginCapture hipStreamBeginCaptureToGraph hipStreamBeginCapture_spt hipStreamEndCapture
    hipStreamEndCapture_spt hipStreamGetAttribute hipStreamGetId hipStreamSetAttribute
    hipStreamUpdateCaptureDependencies hipStreamWaitValue32 hipStreamWaitValue64 hipStreamWriteValue32
    hipStreamWriteValue64 hipTexObjectCreate hipTexObjectDestroy hipTexObjectGetResourceDesc
    hipTexObjectGetResourceViewDesc hipTexObjectGetTextureDesc hipTexRefGetAddress hipTexRefGetAddressMode
    hipTexRefGetArray hipTexRefGetBorderColor hipTexRefGetFilterMode hipTexRefGetFlags hipTexRefGetFormat
    hipTexRefGetMaxAnisotropy hipTexRefGetMipMappedArray hipTexRefGetMipmapFilterMode hipTexRefGetMipmapLevelBias
    hipTexRefGetMipmapLevelClamp hipTexRefSetAddress hipTexRefSetAddress2D hipTexRefSetAddressMode hipTexRefSetArray
    hipTexRefSetBorderColor hipTexRefSetFilterMode hipTexRefSetFlags hipTexRefSetFormat hipTexRefSetMaxAnisotropy
    hipTexRefSetMipmapFilterMode hipTexRefSetMipmapLevelBias hipTexRefSetMipmapLevelClamp hipTexRefSetMipmappedArray
    hipThreadExchangeStreamCaptureMode hipUnbindTexture hipUserObjectCreate hipUserObjectRelease hipUserObjectRetain
    hipWaitExternalSemaphoresAsync
}
