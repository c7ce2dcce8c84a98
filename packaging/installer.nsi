; The Windows installer. It installs for one user, so it needs no administrator. build_installer.py compiles it.
Unicode true
ManifestDPIAware true
RequestExecutionLevel user
SetCompressor /SOLID lzma

!include MUI2.nsh
!include FileFunc.nsh

!define UNINSTALL_KEY "Software\Microsoft\Windows\CurrentVersion\Uninstall\Scorecard"
!define EXTENSION_KEY "Software\Classes\.scorecard"
!define FILE_TYPE "Scorecard.Study"
!define FILE_TYPE_KEY "Software\Classes\${FILE_TYPE}"

Name "Scorecard"
OutFile "${INSTALLER}"
InstallDir "$LOCALAPPDATA\Programs\Scorecard"
InstallDirRegKey HKCU "${UNINSTALL_KEY}" "InstallLocation"
BrandingText "Scorecard ${VERSION}"
VIProductVersion "${VERSION}.0"
VIAddVersionKey "ProductName" "Scorecard"
VIAddVersionKey "FileDescription" "Scorecard installer"
VIAddVersionKey "FileVersion" "${VERSION}"
VIAddVersionKey "LegalCopyright" "MIT licence"

!define MUI_ICON "${BUNDLE}\icon.ico"
!define MUI_UNICON "${BUNDLE}\icon.ico"
!define MUI_WELCOMEPAGE_TEXT "Scorecard builds, validates and prints clinical scoring systems from a spreadsheet.$\r$\n$\r$\n\
  It will be installed for you alone, and needs no administrator. It never uses the network."
!define MUI_FINISHPAGE_RUN "$INSTDIR\scorecard.exe"
!define MUI_UNCONFIRMPAGE_TEXT_TOP "Scorecard will be removed. Your studies, cards and spreadsheets stay."
!insertmacro MUI_PAGE_WELCOME
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

; Windows lets nobody write to a program that is running.
!macro WaitUntilClosed program
  ${DoWhile} ${FileExists} "$INSTDIR\${program}"
    ClearErrors
    FileOpen $0 "$INSTDIR\${program}" a
    ${IfNot} ${Errors}
      FileClose $0
      ${Break}
    ${EndIf}
    MessageBox MB_RETRYCANCEL|MB_ICONEXCLAMATION "Scorecard is open. Save your work, close it, and try again." \
      /SD IDCANCEL IDRETRY +2
    Abort "Scorecard is open, so nothing was changed."
  ${Loop}
!macroend

; Only the bundle's own files go, in case the user keeps others in its folder.
!macro RemoveBundle
  !insertmacro WaitUntilClosed scorecard.exe
  !insertmacro WaitUntilClosed scorecard-cli.exe
  ${If} ${FileExists} "$INSTDIR\scorecard.exe"
    RMDir /r "$INSTDIR\_internal"
    Delete "$INSTDIR\scorecard.exe"
    Delete "$INSTDIR\scorecard-cli.exe"
    Delete "$INSTDIR\icon.ico"
    Delete "$INSTDIR\LICENSE.txt"
    Delete "$INSTDIR\NOTICES.txt"
  ${EndIf}
!macroend

Section
  ; An earlier version's libraries must not mix with these.
  !insertmacro RemoveBundle
  SetOutPath "$INSTDIR"
  File /r "${BUNDLE}\*"
  WriteUninstaller "$INSTDIR\uninstall.exe"

  ; The shortcut starts in this folder, so that nothing is saved among the program's files.
  SetOutPath "$PROFILE"
  CreateShortcut "$SMPROGRAMS\Scorecard.lnk" "$INSTDIR\scorecard.exe"

  WriteRegStr HKCU "${EXTENSION_KEY}" "" "${FILE_TYPE}"
  WriteRegStr HKCU "${FILE_TYPE_KEY}" "" "Scorecard study"
  WriteRegStr HKCU "${FILE_TYPE_KEY}\DefaultIcon" "" "$INSTDIR\icon.ico"
  WriteRegStr HKCU "${FILE_TYPE_KEY}\shell\open\command" "" '"$INSTDIR\scorecard.exe" "%1"'
  ${RefreshShellIcons}

  WriteRegStr HKCU "${UNINSTALL_KEY}" "DisplayName" "Scorecard"
  WriteRegStr HKCU "${UNINSTALL_KEY}" "DisplayVersion" "${VERSION}"
  WriteRegStr HKCU "${UNINSTALL_KEY}" "DisplayIcon" "$INSTDIR\icon.ico"
  WriteRegStr HKCU "${UNINSTALL_KEY}" "InstallLocation" "$INSTDIR"
  WriteRegStr HKCU "${UNINSTALL_KEY}" "UninstallString" '"$INSTDIR\uninstall.exe"'
  WriteRegStr HKCU "${UNINSTALL_KEY}" "QuietUninstallString" '"$INSTDIR\uninstall.exe" /S'
  WriteRegDWORD HKCU "${UNINSTALL_KEY}" "NoModify" 1
  WriteRegDWORD HKCU "${UNINSTALL_KEY}" "NoRepair" 1
  SectionGetSize 0 $0
  WriteRegDWORD HKCU "${UNINSTALL_KEY}" "EstimatedSize" $0
SectionEnd

Section Uninstall
  !insertmacro RemoveBundle
  Delete "$INSTDIR\uninstall.exe"
  RMDir "$INSTDIR"
  Delete "$SMPROGRAMS\Scorecard.lnk"

  ReadRegStr $0 HKCU "${EXTENSION_KEY}" ""
  ${If} $0 == "${FILE_TYPE}"
    DeleteRegKey HKCU "${EXTENSION_KEY}"
  ${EndIf}
  DeleteRegKey HKCU "${FILE_TYPE_KEY}"
  ${RefreshShellIcons}
  DeleteRegKey HKCU "${UNINSTALL_KEY}"
SectionEnd
