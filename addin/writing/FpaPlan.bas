' Applies a change whole or not at all. Python draws the new cells into a scratch workbook, whose first sheet lists
' the steps (see fpa_xl/books/live/plan.py). Cells are copied from there, so Excel parses no user's text.
Option Explicit
Option Private Module

Public Scratch As Workbook
Public Undo As Collection        ' how to take back each step so far
Public Leftovers As Collection   ' staged sheets and backups, deleted at the end
Private finalSheet As Object
Private modelChanged As Boolean
Private checking As Boolean      ' whether the present step only asks if the change is allowed
Private skipped As String        ' what could not be done, though the results are in place

' Gives what was skipped, one a line.
Public Function ApplyPlan(ByVal book As Workbook, ByVal scratchPath As String) As String
    Dim before As Variant, problem As String, restored As Boolean
    If book.Worksheets(1).Rows.Count = 65536 Then Refuse "This workbook has the size of the old .xls format. Save it as .xlsx, close it, open it again and retry."
    If book.MultiUserEditing Then Refuse "This workbook is shared in the old way. Click Review, Unshare Workbook, then try again."
    Set Undo = New Collection
    Set Leftovers = New Collection
    Set finalSheet = book.ActiveSheet
    modelChanged = False
    checking = False
    skipped = ""
    before = Array(Application.ScreenUpdating, Application.EnableEvents, Application.DisplayAlerts, Application.Calculation, Application.CopyObjectsWithCells)
    Application.EnableCancelKey = xlDisabled  ' Esc must not leave half a change
    SetState Array(False, False, False, xlCalculationManual, True)  ' without the last, a copied sheet has no charts

    problem = Attempt(book, scratchPath)
    restored = True
    If problem <> "" Then restored = TakeBack()
    Tidy book, restored
    SetState before
    If modelChanged Then Skip RefreshFunctions(book)
    If Not restored Then problem = problem & " Not everything could be put back. Earlier results are on the sheets whose names end in (2)."
    If problem <> "" And checking Then Refuse problem
    If problem <> "" Then Err.Raise WRITE_FAILED, APP_TITLE, Trim$(problem & " " & skipped)
    ApplyPlan = skipped
End Function

Private Sub Skip(ByVal problem As String)
    If problem <> "" And InStr(skipped, problem) = 0 Then skipped = skipped & problem & vbLf
End Sub

' Goes on past a setting that fails, so that the others are put back.
Private Sub SetState(ByVal state As Variant)
    On Error Resume Next
    Application.CopyObjectsWithCells = state(4)
    Application.Calculation = state(3)
    Application.DisplayAlerts = state(2)
    Application.EnableEvents = state(1)
    Application.ScreenUpdating = state(0)
    If Err.Number <> 0 Then Skip Failure(Err.Number, Err.Description, "An option of Excel's could not be set. Look at Formulas, Calculation Options.")
    Err.Clear
End Sub

Private Function Attempt(ByVal book As Workbook, ByVal scratchPath As String) As String
    Dim steps As Variant, i As Long
    On Error GoTo failed
    Set Scratch = Workbooks.Open(Filename:=scratchPath, UpdateLinks:=0, ReadOnly:=True, AddToMru:=False)
    steps = Scratch.Worksheets(1).UsedRange.Value2
    For i = 1 To UBound(steps, 1)
        DoStep book, CStr(steps(i, 1)), CStr(steps(i, 2)), CStr(steps(i, 3)), CStr(steps(i, 4)), CStr(steps(i, 5)), CStr(steps(i, 6))
    Next
    Exit Function
failed:
    Attempt = Failure(Err.Number, Err.Description, "The results could not be written.")
End Function

' What a to d mean differs by verb. The steps are made in fpa_xl/books/live.
Private Sub DoStep(ByVal book As Workbook, ByVal verb As String, ByVal sheetName As String, ByVal a As String, ByVal b As String, ByVal c As String, ByVal d As String)
    Dim ws As Worksheet
    Set ws = FindSheet(book, sheetName)
    If Not ws Is Nothing Then NoteEdit ws
    checking = (Left$(verb, 5) = "need ")
    If Not checking And (sheetName = MODEL_SHEET Or sheetName = SETTINGS_SHEET) Then modelChanged = True
    Select Case verb
        Case "need structure"
            If book.ProtectStructure Then Refuse "The workbook's structure is protected. Click Review, Protect Workbook to lift that, then try again."
        Case "need sheet"
            If ws.ProtectContents Then Refuse "Sheet """ & sheetName & """ is protected. Click Review, Unprotect Sheet, then try again."
        Case "need no tables"
            RequireNoTables ws
        Case "own formats"
            AskBeforeLosingFormats ws, a, b
        Case "need empty"
            If ws.Range(a).Formula <> "" Then Refuse PlaceOf(ws.Range(a)) & " is not empty, so nothing was filled in. Clear it, or leave its row out of the selection."
        Case "lambda"
            If IsError(book.Worksheets(1).Evaluate("LAMBDA(x,x)(1)")) Then Refuse "FPA_ACCOUNT needs LAMBDA, which this Excel lacks. Excel 2024 and Microsoft 365 have it."
        Case "keep"
            KeepColumn ws.Range(a)
        Case "stretch"
            StretchLedger ws.Range(a), b, c
        Case "style"
            CopyFormat ws.Range(c), Scratch.Worksheets(b).Range(a)
        Case "paste"
            PasteColumn ws.Range(a), Scratch.Worksheets(b).Range(a)
        Case "put"
            PutCell ws.Range(a), Scratch.Worksheets(b).Range(a), (c = "with format")
        Case "empty"
            EmptyColumn ws.Range(a)
        Case "width"
            If b = "" Then ws.Range(a).ColumnWidth = ws.StandardWidth Else ws.Range(a).ColumnWidth = Val(b)
        Case "rename"
            ws.Name = a
            Undo.Add Array("sheet name", ws, sheetName)
        Case "sheet"
            PlaceSheet book, sheetName, Scratch.Worksheets(a), (b = "hidden"), c
        Case "carry"
            CarryCell ws.Range(b), a, (c = "annotation")
        Case "formula"
            ws.Range(a).Formula = b
        Case "own formula"
            ws.Range(a).Formula2 = b
        Case "marker"
            SetName ws, a, b, False
        Case "name"
            SetName book, a, b, True
        Case "remove"
            DeleteSheet ws
        Case "show"
            Set finalSheet = ws
        Case "end"
        Case Else
            Skip SetLook(ws, verb, a, b, c, d)
    End Select
End Sub

' The owner is a workbook or a sheet. An empty formula removes the name.
Private Sub SetName(ByVal owner As Object, ByVal bare As String, ByVal formulaText As String, ByVal shown As Boolean)
    Dim old As Name, oldText As String
    Set old = FindName(owner, bare)
    If Not old Is Nothing Then oldText = old.RefersTo
    If oldText = formulaText Then Exit Sub
    If Not old Is Nothing Then old.Delete
    Undo.Add Array("name", owner, bare, oldText, shown)
    If formulaText = "" Then Exit Sub
    owner.Names.Add Name:=bare, RefersTo:=formulaText, Visible:=shown
    ' A sheet's own name of the same spelling can take a definition that was meant for the workbook.
    If FindName(owner, bare) Is Nothing Then Refuse "Excel did not keep the name " & bare & ". In Formulas, Name Manager, delete each name so spelled, then try again."
End Sub

' Undoes the steps, last first, and goes on past any that fails. True if all went back.
Private Function TakeBack() As Boolean
    Dim i As Long
    TakeBack = True
    For i = Undo.Count To 1 Step -1
        If Not Undone(Undo(i)) Then TakeBack = False
    Next
End Function

' An entry is its kind, the object that was changed, and what that had before.
Private Function Undone(ByVal entry As Variant) As Boolean
    On Error GoTo failed
    Select Case entry(0)
        Case "column"
            RestoreColumn entry(1), entry(2), entry(3)
        Case "cell"
            SetValue entry(1), entry(2)
        Case "table"
            entry(1).Resize entry(2)
        Case "filter"
            SetFilter entry(1), entry(2), entry(3)
        Case "new sheet"
            DeleteSheet entry(1)
        Case "old sheet"
            Refill entry(1), entry(2), entry(4)
            entry(1).Visible = entry(3)
        Case "sheet name"
            entry(1).Name = entry(2)
        Case "name"
            SetName entry(1), entry(2), entry(3), entry(4)
    End Select
    Undone = True
failed:
End Function

Private Sub Tidy(ByVal book As Workbook, ByVal dropBackups As Boolean)
    Dim ws As Variant
    On Error Resume Next
    If dropBackups Then
        For Each ws In Leftovers
            DeleteSheet ws
        Next
    End If
    If Not Scratch Is Nothing Then Scratch.Close SaveChanges:=False
    If Err.Number <> 0 Then Skip Failure(Err.Number, Err.Description, "A working copy is left over. Delete any sheet named FPA new or ending in (2), and close any workbook named fpa-xl-.")
    book.Activate
    finalSheet.Activate  ' fails if it was removed, and Excel then shows its neighbour
    Err.Clear
    Set Scratch = Nothing
    Set Undo = Nothing
    Set Leftovers = Nothing
    Set finalSheet = Nothing
End Sub
